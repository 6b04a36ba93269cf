from tests.access.world import ADMIN, REPORTS, Route

ROUTES = [
    Route("study_results", REPORTS),
    Route("study_results_items", ADMIN),
    Route("study_results_download", REPORTS, {"name": "results_file"}),
    Route("api_study_results", REPORTS),
]


def extend(people, arguments):
    arguments["results_file"] = "results.csv"
