from django.urls import include, path, re_path

from benchmarks.urls import REFERENCE
from clinquorum.ops import views
from clinquorum.ops.audit_log import views as audit_log
from clinquorum.ops.erasure.views import erasure, release_erasure

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("audit/", audit_log.audit_log, name="audit_log"),
    path("audit/log.csv", audit_log.download, name="audit_log_download"),
    path("studies/<slug:slug>/erasure/<uuid:handle>/", erasure, name="erasure"),
    re_path(
        rf"^releases/{REFERENCE}/items/(?P<position>[0-9]{{1,9}})/erasure/$",
        release_erasure,
        name="release_erasure",
    ),
    path("", include("clinquorum.core.urls")),
    path("", include("benchmarks.outside.urls")),
    path("", include("annotation.urls")),
    path("", include("clinquorum.ops.withdrawal.urls")),
    path("", include("evaluation.urls")),
    path("", include("benchmarks.urls")),
]

handler500 = "clinquorum.core.error_pages.server_error"
