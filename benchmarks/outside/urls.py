from django.urls import include, path

from benchmarks.outside import api, views

api_patterns = [
    path("", api.Benchmarks.as_view(), name="api_benchmarks"),
    path("<int:job_id>/", api.OneBenchmark.as_view(), name="api_benchmark_import"),
    path("<int:job_id>/mapping/", api.BenchmarkMapping.as_view(), name="api_benchmark_mapping"),
    path("<int:job_id>/confirm/", api.ConfirmBenchmark.as_view(), name="api_benchmark_confirm"),
]

urlpatterns = [
    path("benchmarks/import/", views.new, name="import_benchmark"),
    path("benchmarks/import/<int:job_id>/", views.progress, name="benchmark_import"),
    path("benchmarks/import/<int:job_id>/trial/", views.try_mapping, name="benchmark_trial"),
    path("benchmarks/import/samples/<slug:kind>/", views.sample, name="benchmark_sample"),
    path("api/v1/benchmark-imports/", include(api_patterns)),
]
