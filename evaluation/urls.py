from django.urls import include, path

from evaluation.audits import overruled
from evaluation.endpoints import api as endpoints_api
from evaluation.endpoints import views as endpoints
from evaluation.prompts import views as prompts
from evaluation.runs import api, views
from evaluation.subsets import api as subsets_api
from evaluation.subsets import views as subsets

api_patterns = [
    path("endpoints/", api.Endpoints.as_view(), name="api_endpoints"),
    path("endpoints/<int:endpoint_id>/", endpoints_api.OneEndpoint.as_view(), name="api_endpoint"),
    path("endpoints/<int:endpoint_id>/test/", endpoints_api.Testing.as_view(), name="api_endpoint_test"),
    path("prompts/", api.Prompts.as_view(), name="api_prompts"),
    path("releases/<str:reference>/subsets/", subsets_api.Subsets.as_view(), name="api_benchmark_subset"),
    path("runs/", api.Runs.as_view(), name="api_runs"),
    path("runs/estimate/", api.Estimate.as_view(), name="api_run_estimate"),
    path("runs/<int:run_id>/", api.OneRun.as_view(), name="api_run"),
    path("runs/<int:run_id>/audit/overruled/", overruled.Overruled.as_view(), name="api_audit_overruled"),
    *(
        path(
            f"runs/<int:run_id>/{verb}/",
            (api.Resume if verb == "resume" else api.Control).as_view(verb=verb),
            name=f"api_run_{verb}",
        )
        for verb in api.VERBS
    ),
]
urlpatterns = [
    path("endpoints/", endpoints.endpoints, name="endpoints"),
    path("endpoints/new/", endpoints.endpoint, name="new_endpoint"),
    path("endpoints/<int:endpoint_id>/", endpoints.endpoint, name="endpoint"),
    path("prompts/", prompts.prompts, name="prompts"),
    path("prompts/<slug:protocol>/", prompts.prompt, name="new_prompt"),
    path("prompts/<slug:protocol>/<slug:name>/", prompts.prompt, name="prompt"),
    path("benchmarks/<str:reference>/subset/", subsets.new, name="benchmark_subset"),
    path("runs/", views.runs, name="runs"),
    path("runs/new/", views.new_run, name="new_run"),
    path("runs/<int:run_id>/", views.run, name="run"),
    path("runs/<int:run_id>/control/", views.control, name="run_control"),
    path("runs/<int:run_id>/delete/", views.delete, name="run_delete"),
    path("runs/<int:run_id>/audit/overruled/", overruled.overruled, name="audit_overruled"),
    path("api/v1/", include(api_patterns)),
    path("", include("evaluation.reports.urls")),
    path("", include("evaluation.audits.urls")),
    path("", include("evaluation.trials.urls")),
    path("", include("evaluation.personas.urls")),
    path("", include("evaluation.screening.urls")),
    path("", include("evaluation.judge_pages.urls")),
    path("", include("evaluation.cards.urls")),
    path("", include("evaluation.gate.urls")),
    path("", include("evaluation.role_play.urls")),
]
