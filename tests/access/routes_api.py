from tests.access.world import ADMIN, REPORTS, Route

ROUTES = [
    *(Route(f"api_draft{part}", ADMIN, {"draft_id": "release_draft"}) for part in ("", "_items", "_freeze")),
    Route("api_studies", REPORTS),
    Route("api_study", REPORTS),
    Route("api_study_file", REPORTS, {"name": "api_results_file"}),
    Route("api_codebook", ADMIN, {"name": "api_codebook_name"}),
    *(
        Route(f"api_{name}", ADMIN)
        for name in (
            *("codebooks", "people", "person", "study_state", "study_codebook", "panel", "member"),
            *(
                "transcripts",
                "ratings",
                "imports",
                "import",
                "import_mapping",
                "import_confirm",
                "import_undo",
            ),
            *("items", "item", "taken_out", "drafts", "benchmarks"),
        )
    ),
    *(
        Route(f"api_benchmark_{name}", ADMIN, {"job_id": "benchmark_job_id"})
        for name in ("import", "mapping", "confirm")
    ),
]


def extend(people, arguments):
    arguments |= {"api_results_file": "results.csv", "api_codebook_name": "suicide-risk"}
