from evaluation.prompts.actions import save_prompt
from tests.access.world import ADMIN, Route
from tests.support import releases, runs
from tests.support.endpoint import Server

STARTERS = {"admin", "staff"}
READERS = STARTERS | {"researcher"}
PROMPT = {"protocol": "prompt_protocol", "name": "prompt_name"}
RUN = {"run_id": "own_run"}

ROUTES = [
    *(Route(name, ADMIN) for name in ("endpoints", "new_endpoint", "endpoint")),
    *(Route(name, ADMIN) for name in ("api_endpoint", "api_endpoint_test")),
    *(Route(name, STARTERS, PROMPT) for name in ("prompts", "new_prompt", "prompt", "api_prompts")),
    *(Route(name, READERS, RUN) for name in ("runs", "run", "api_runs", "api_run")),
    *(Route(name, STARTERS, RUN) for name in ("new_run", "run_control", "api_run_estimate", "api_endpoints")),
    *(Route(f"api_run_{verb}", STARTERS, RUN) for verb in ("cancel", "resume", "retry", "rescore")),
    Route("run_delete", ADMIN, RUN),
]


def extend(people, arguments):
    with Server() as server:
        endpoint = runs.endpoint(server, key="a-key")
    save_prompt(actor=None, protocol="label", name="mine", text="Be brief.")
    arguments["endpoint_id"] = endpoint.pk
    arguments["own_run"] = runs.start(releases.of_levels("low high"), baseline=True).pk
    arguments["prompt_protocol"], arguments["prompt_name"] = "label", "mine"
