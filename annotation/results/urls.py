from django.urls import path

from annotation.results import api, views

urlpatterns = [
    path("studies/<slug:slug>/results/", views.results, name="study_results"),
    path("studies/<slug:slug>/results/items/", views.items, name="study_results_items"),
    path("studies/<slug:slug>/results/files/<str:name>", views.download, name="study_results_download"),
    path("api/v1/studies/<slug:slug>/results/", api.StudyResults.as_view(), name="api_study_results"),
]
