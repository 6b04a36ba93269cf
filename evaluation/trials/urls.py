from django.urls import path

from evaluation.trials import api, views

urlpatterns = [
    path("runs/<int:run_id>/trials/new/", views.new, name="new_trial"),
    path("runs/<int:run_id>/trial/", views.trial, name="trial"),
    path("api/v1/runs/<int:run_id>/trials/", api.Trials.as_view(), name="api_trials"),
    path("api/v1/runs/<int:run_id>/trials/estimate/", api.Estimate.as_view(), name="api_trial_estimate"),
    path("api/v1/runs/<int:run_id>/trial/", api.OneTrial.as_view(), name="api_trial"),
]
