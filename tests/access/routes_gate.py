from tests.access.world import Route

ROUTES = [
    Route(name, {"admin", "researcher", "staff"}, {"run_id": "reported_run_id"})
    for name in ("compare_runs", "api_compare_runs")
]
