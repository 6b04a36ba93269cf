from evaluation.trials import actions as trials
from tests.access.world import ADMIN, Route
from tests.support import assess, judges, make, releases
from tests.support.endpoint import Server

STARTERS = {"admin", "staff"}
READERS = STARTERS | {"researcher"}
RUN, PARENT = {"run_id": "reported_run_id"}, {"reference": "rubrics"}
CHANGES = "judges_add judges_withdraw api_judges_add api_judges_estimate api_judges_withdraw"
RATED = {"run_id": "rated_run"}

ROUTES = [
    *(Route(name, READERS, RUN) for name in ("judges", "judges_verdicts", "api_verdicts")),
    *(Route(name, STARTERS, RUN) for name in CHANGES.split()),
    *(Route(name, READERS, RATED) for name in ("audit_overruled", "api_audit_overruled", "api_trials")),
    *(Route(name, READERS, {"run_id": "trial_run"}) for name in ("trial", "api_trial")),
    *(Route(name, STARTERS, RATED) for name in ("new_trial", "api_trial_estimate")),
    *(Route(name, ADMIN, PARENT) for name in ("benchmark_subset", "api_benchmark_subset")),
]


def extend(people, arguments):
    arguments["rubrics"] = judges.rubric_release([[1]]).reference
    with Server() as server:
        rated = assess.finished(
            releases.of_levels("low"), None, {"j": make.ANSWERS}, codebook="", server=server
        )
        trial = trials.start(trials.Plan(None, rated, [assess.endpoint(server, "tried")]))
    arguments.update(rated_run=rated.pk, trial_run=trial.pk)
