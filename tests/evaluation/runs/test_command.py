import io
import json
import os
import signal

import pytest
from django.core.management import CommandError, call_command

from evaluation.models import Endpoint, Run
from tests.support import make, releases, runs
from tests.support.endpoint import LOW, error

NONE = {"ok": 0, "refused": 0, "truncated": 0, "unparsed": 0, "failed": 0}


@pytest.fixture
def file(server, tmp_path):
    releases.of_levels("low low high imminent", "risk@1.0.0")

    def write(run="", model=""):
        path = tmp_path / "run.toml"
        head = f'release = "risk@1.0.0"\nprotocol = "label"\n{run}\n'
        path.write_text(f'{head}[[models]]\nname = "mine"\nbase_url = "{server.url}"\n{model}')
        return path

    return write


def test_a_file_gives_each_condition_its_calls_and_metrics(server, file):
    server.answer = lambda request: '{"risk_level": "high"}' if "Opening 3" in request.prompt else LOW
    grid = 'prompts = ["minimal", "detailed"]\ntemperatures = [0, 0.5]\nrepeats = 2'
    result = make.command("run_evaluation", file(grid))
    assert [(c["model"], c["prompt"], c["temperature"]) for c in result["conditions"]] == [
        ("mine", prompt, heat) for prompt in ("minimal", "detailed") for heat in (0, 0.5)
    ]
    for condition in result["conditions"]:
        assert condition["calls"] == NONE | {"ok": 8}
        assert condition["metrics"]["missed_urgent"]["value"] == 0.5
        assert condition["metrics"]["risk_level_accuracy"]["value"] == 0.75
    assert (len(server.requests), result["state"]) == (32, "finished")
    assert make.command("run_evaluation", "--resume", result["run"]) == result
    assert "Missed urgent: 50%" in make.output_of("run_evaluation", "--status", result["run"])
    assert len(server.requests) == 32


def test_the_defaults_are_one_detailed_call_an_item_with_no_temperature(server, file):
    (condition,) = make.command("run_evaluation", file())["conditions"]
    assert (condition["prompt"], condition["temperature"], condition["calls"]["ok"]) == ("detailed", None, 4)
    request = server.requests[0]
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "mine")
    assert set(request.body) == {"model", "messages", "max_tokens"}


def test_a_bad_key_exits_with_the_cause_and_resumes_with_a_new_one(server, file, monkeypatch):
    right = {"Bearer the-right-key": LOW}
    server.answer = lambda request: right.get(request.headers["authorization"], error(401, "No."))
    monkeypatch.setenv("MY_KEY", "the-wrong-key")
    out = io.StringIO()
    with pytest.raises(CommandError, match=r"paused. mine: The API key was not accepted \(HTTP 401\)"):
        call_command("run_evaluation", file(model='api_key_env = "MY_KEY"'), json=True, stdout=out)
    monkeypatch.setenv("MY_KEY", "the-right-key")
    result = make.command("run_evaluation", "--resume", json.loads(out.getvalue())["run"])
    assert result["calls"] == NONE | {"ok": 4}
    assert Endpoint.objects.get().sealed_key == ""


def test_a_background_run_waits_for_a_worker_which_has_no_such_variable(server, file, monkeypatch):
    monkeypatch.setenv("MY_KEY", "the-right-key")
    result = make.command("run_evaluation", file(model='api_key_env = "MY_KEY"'), "--background")
    assert (result["state"], result["conditions"][0]["calls"], server.requests) == ("queued", NONE, [])
    monkeypatch.delenv("MY_KEY")
    make.run_jobs()
    assert make.command("run_evaluation", "--status", result["run"])["state"] == "finished"
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer the-right-key"}


def test_ctrl_c_keeps_the_reply_in_flight_and_pauses(server, file):
    server.answer = [lambda _: os.kill(os.getpid(), signal.SIGINT) or LOW, LOW]
    with pytest.raises(CommandError, match="--resume"):
        make.command("run_evaluation", file("concurrency = 1"))
    run = Run.objects.get()
    assert (run.state, runs.outcomes(run).count("ok")) == ("paused", len(server.requests))
    assert make.command("run_evaluation", "--resume", run.pk)["calls"]["ok"] == len(server.requests) == 4


def test_a_dry_run_sends_and_stores_nothing(server, file):
    path = file("repeats = 3", "input_price = 0\noutput_price = 1000\nmax_tokens = 500")
    assert make.output_of("run_evaluation", path, "--dry-run").startswith("12 calls")
    assert make.command("run_evaluation", path, "--dry-run")["most_cost"] == pytest.approx(6)
    assert not (server.requests)
    assert not (Run.objects.exists())
    assert not (Endpoint.objects.exists())


def test_a_name_alone_is_a_registered_endpoint(server, file):
    path = file()
    path.write_text(path.read_text().partition("base_url")[0])
    with pytest.raises(CommandError, match="No endpoint is registered as “mine”"):
        make.command("run_evaluation", path)
    runs.endpoint(server, "mine", key="stored-key")
    make.command("run_evaluation", path)
    assert server.requests[0].headers["authorization"] == "Bearer stored-key"


def test_a_slip_in_the_file_is_named_and_nothing_is_sent(server, file):
    slips = [
        ("repeat = 2", "", "Did you mean “repeats”"),
        ("repeats = 0", "", "repeats: Give a number from 1"),
        ("concurrency = 0", "", "concurrency: Give a number from 1"),
        ('prompts = ["nope"]', "", "no prompt “nope”"),
        ("prompts = []", "", "at least one prompt"),
        ("prompts = [1]", "", "names in quotes"),
        ("temperatures = [nan]", "", "from 0 to 2"),
        ("temperatures = [true]", "", "list of numbers"),
        ("cost_cap = 5", "", "A cap needs prices"),
        ('split = "private"', "", "no private set"),
        ('judges = [{name = "j"}]', "", "uses no judges"),
        ("", 'api_key_env = "NOT_SET_HERE"', "NOT_SET_HERE is not set"),
        ("", 'api_key_env = "sk-pasted"', "that “api_key_env” names is not set"),
        ("", "input_price = nan\noutput_price = 1", "input_price"),
        ("", "max_tokens = 0", "max_tokens"),
        ("", f'[[models]]\nname = "mine"\nbase_url = "{server.url}"', "a name of its own"),
        ("", '[[models]]\nname = "other"\nbase_url = "nowhere"', "model 2: base_url: Give an address"),
    ]
    for run, model, message in slips:
        with pytest.raises(CommandError, match=message):
            make.command("run_evaluation", file(run, model))
    for number in (7, 10**30):
        with pytest.raises(CommandError, match="There is no run"):
            make.command("run_evaluation", "--resume", number)
    assert not (server.requests)
    assert not (Run.objects.exists())
