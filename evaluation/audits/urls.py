from django.urls import path

from evaluation.audits import api, views

urlpatterns = [
    path("runs/<int:run_id>/audit/", views.audit, name="run_audit"),
    path("runs/<int:run_id>/audit/expected/", views.expected, name="audit_expected"),
    path("runs/<int:run_id>/audit/enlarge/", views.enlarge, name="enlarge_audit"),
    path("api/v1/runs/<int:run_id>/audit/estimate/", api.AuditEstimate.as_view(), name="api_audit_estimate"),
    path("api/v1/runs/<int:run_id>/audit/enlarge/", api.EnlargeAudit.as_view(), name="api_enlarge_audit"),
    path("api/v1/runs/<int:run_id>/audit/retry/", api.RetryAudit.as_view(), name="api_retry_audit"),
    path("api/v1/runs/<int:run_id>/audit/", api.RunAudit.as_view(), name="api_run_audit"),
]
