from django.urls import include, path

from annotation.adjudication import views as adjudication
from annotation.items import pseudonyms, sample_views
from annotation.items import views as items
from annotation.lifecycle import views as lifecycle
from annotation.queue import views as queue
from annotation.ratings import api, concern_views, practice_views
from annotation.ratings import views as ratings
from annotation.redaction import views as redaction
from annotation.review import views as review
from annotation.studies import panel_views as panels
from annotation.studies import views as studies

study_patterns = [
    path("", studies.study, name="study"),
    path("settings/", studies.study_settings, name="study_settings"),
    path("state/", lifecycle.state, name="study_state"),
    path("delete/", lifecycle.delete, name="delete_study"),
    path("sample/", sample_views.sample, name="study_sample"),
    path("panel/", panels.panel, name="panel"),
    path("panel/<int:member_id>/", panels.change_member, name="change_member"),
    path("stalled/", queue.stalled, name="stalled"),
    path("close-reviews/", queue.close_reviews, name="close_reviews"),
    path("items/", items.items, name="items"),
    path("items/<int:item_id>/", items.item, name="item"),
    path("items/<int:item_id>/take-out/", items.take_out, name="take_out"),
    path("download/", items.download_page, name="download_page"),
    path("download/who/", pseudonyms.pseudonyms, name="pseudonyms"),
    path("download/<str:name>", items.download, name="download"),
    path("held/", redaction.held, name="held"),
    path("held/<uuid:handle>/", redaction.held_item, name="held_item"),
    path("concern/<uuid:handle>/", concern_views.item_concern, name="item_concern"),
    path("practice/", practice_views.next_practice, name="practice"),
    path("rate/", ratings.rate, name="rate"),
    path("history/", ratings.history, name="history"),
    path("review/", review.review, name="review"),
    path("review/<uuid:handle>/", review.review_item, name="review_item"),
    path("adjudication/", adjudication.adjudication, name="adjudication"),
    path("adjudication/<uuid:handle>/", adjudication.adjudication_item, name="adjudication_item"),
]

urlpatterns = [
    path("archived-studies/", lifecycle.archived, name="archived_studies"),
    path("studies/new/", studies.new_study, name="new_study"),
    path("studies/<slug:slug>/", include(study_patterns)),
    path("assignments/<uuid:assignment_id>/", ratings.assignment, name="assignment"),
    path("assignments/<uuid:assignment_id>/draft/", ratings.draft, name="draft"),
    path("assignments/<uuid:assignment_id>/skip/", ratings.skip, name="skip"),
    path("assignments/<uuid:assignment_id>/feedback/", practice_views.feedback, name="feedback"),
    path("assignments/<uuid:assignment_id>/concern/", concern_views.assignment_concern, name="concern"),
    path(
        "api/v1/assignments/<uuid:assignment_id>/concern/",
        concern_views.RaiseConcern.as_view(),
        name="api_concern",
    ),
    path("api/v1/studies/<slug:slug>/next/", api.NextSeat.as_view(), name="api_next"),
    path("api/v1/assignments/<uuid:assignment_id>/rating/", api.SubmitRating.as_view(), name="api_rating"),
    path("api/v1/", include("annotation.api.urls")),
    path("", include("annotation.codebook_editor.urls")),
    path("", include("annotation.importers.urls")),
    path("", include("annotation.safety.urls")),
    path("", include("annotation.agreement.urls")),
    path("", include("annotation.results.urls")),
    path("", include("annotation.onboarding.urls")),
    path("", include("annotation.exercises.urls")),
    path("", include("annotation.wellbeing.urls")),
]
