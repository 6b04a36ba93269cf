from django.urls import include, path, re_path
from django.views.generic import TemplateView

from benchmarks import api
from benchmarks.downloads import views as downloads
from benchmarks.drafts import api as drafts_api
from benchmarks.drafts import item_views as draft_items
from benchmarks.drafts import views as drafts
from benchmarks.freezing import views as uploads
from benchmarks.releases import access_views, views
from clinquorum.core.access import public

# With its @, no release can be taken for one of the other pages under releases/.
REFERENCE = r"(?P<reference>[^/@]+@[^/@]+)"

draft_patterns = [
    path("", drafts.recipe, name="release_draft"),
    path("filters/", drafts.filters, name="release_draft_filters"),
    path("splits/", drafts.splits, name="release_draft_splits"),
    path("items/", draft_items.items, name="release_draft_items"),
    path("items/<int:key>/", draft_items.item, name="release_draft_item"),
    path("rationales/", draft_items.rationales, name="release_draft_rationales"),
    path("freeze/", drafts.freeze, name="release_draft_freeze"),
    path("delete/", drafts.delete, name="release_draft_delete"),
]
release_patterns = [
    path("", views.release, name="release"),
    path("items/", views.items, name="release_items"),
    path("items/<int:position>/", views.item, name="release_item"),
    path("compare/", views.comparison, name="release_compare"),
    path("downloads/", downloads.downloads, name="release_downloads"),
    path("downloads/get/", downloads.download, name="release_download"),
    path("access/", access_views.manage, name="release_access"),
    path("subset/", drafts.new_subset, name="release_subset"),
]
api_patterns = [
    path("", api.OneRelease.as_view(), name="api_release"),
    path("items/", api.Items.as_view(), name="api_release_items"),
    path("export/", api.Export.as_view(), name="api_release_export"),
]
urlpatterns = [
    path("releases/", views.releases, name="releases"),
    path("releases/drafts/new/", drafts.new_draft, name="new_release_draft"),
    path("releases/drafts/<int:draft_id>/", include(draft_patterns)),
    path("releases/freezing/<int:job_id>/", drafts.freezing, name="release_freezing"),
    path("releases/verify/", uploads.upload, name="release_upload"),
    path("releases/verify/<int:job_id>/", uploads.checked, name="release_checked"),
    re_path(rf"^releases/{REFERENCE}/", include(release_patterns)),
    path("api/v1/releases/", api.Releases.as_view(), name="api_releases"),
    path("api/v1/releases/<str:reference>/", include(api_patterns)),
    path("api/v1/drafts/", drafts_api.Drafts.as_view(), name="api_drafts"),
    path("api/v1/drafts/<int:draft_id>/", drafts_api.OneDraft.as_view(), name="api_draft"),
    path("api/v1/drafts/<int:draft_id>/items/", drafts_api.DraftItems.as_view(), name="api_draft_items"),
    path("api/v1/drafts/<int:draft_id>/freeze/", drafts_api.Freeze.as_view(), name="api_draft_freeze"),
    path("api/v1/docs/", public(TemplateView.as_view(template_name="api_docs.html")), name="api_docs"),
]
