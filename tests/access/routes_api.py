import uuid

from annotation.models import ImportBatch, Study
from tests.access.world import ADMIN, REPORTS, Route

OF_PEOPLE = ("people", "person", "panel", "member")
OF_STUDIES = ("codebooks", "study_state", "study_codebook", "items", "item", "taken_out")
BRINGING_IN = ("transcripts", "ratings", "imports", "benchmarks")
DRAFT, BATCH, JOB = {"draft_id": "release_draft"}, {"batch_id": "own_batch"}, {"job_id": "benchmark_job_id"}

ROUTES = [
    Route("api_studies", REPORTS),
    Route("api_study", REPORTS),
    Route("api_study_file", REPORTS, {"name": "api_results_file"}),
    Route("api_codebook", ADMIN, {"name": "api_codebook_name"}),
    *(Route(f"api_{name}", ADMIN) for name in (*OF_PEOPLE, *OF_STUDIES, *BRINGING_IN, "drafts")),
    *(Route(f"api_draft{part}", ADMIN, DRAFT) for part in ("", "_items", "_freeze")),
    *(Route(f"api_import{part}", ADMIN, BATCH) for part in ("", "_mapping", "_confirm", "_undo")),
    *(Route(f"api_benchmark_{part}", ADMIN, JOB) for part in ("import", "mapping", "confirm")),
]


def extend(people, arguments):
    study = Study.objects.get(slug=arguments["slug"])
    batch = ImportBatch.objects.create(study=study, actor=people["admin"], state="ready", upload=uuid.uuid4())
    arguments.update(api_results_file="results.csv", api_codebook_name="suicide-risk", own_batch=batch.pk)
