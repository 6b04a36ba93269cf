from django.urls import path

from evaluation.gate import views

urlpatterns = [
    path("runs/<int:run_id>/compare/", views.compare, name="compare_runs"),
    path("api/v1/runs/<int:run_id>/compare/", views.Compare.as_view(), name="api_compare_runs"),
]
