"""Headers, a query and more for the body; presets; and the list of models."""

import json
import logging
from urllib.parse import parse_qsl

import pytest

from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import AuditEvent
from evaluation.endpoints import actions, presets
from evaluation.models import Endpoint, Exchange
from evaluation.runs import actions as run_actions
from evaluation.runs import run_file
from evaluation.runs.foreground import send_and_score
from tests.support import make, releases, runs
from tests.support.endpoint import LOW, Raw, Server, error

KEY = "sk-a/secret+key"
FORM = {"model": "small", "max_tokens": 500, "token_parameter": "max_tokens", "concurrency": 4, "timeout": 60}
MODELS = Raw(200, {"data": [{"id": "small"}, {"id": "<b>Large</b>"}, {"id": 3}, "odd"]})


def test_a_file_names_presets_and_adds_to_them_and_the_key_is_stored_nowhere(
    server, db, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("A_KEY", KEY)
    release = releases.of_levels("low")
    server.answer = lambda request: error(400, f"{request.path} {request.headers}")
    common = f'base_url = "{server.url}"\napi_key_env = "A_KEY"'
    (file := tmp_path / "run.toml").write_text(f"""
        release = "{release.reference}"
        protocol = "label"
        temperatures = [1.5]
        [[models]]
        name = "openai"
        preset = "OpenAI"
        extra_body = {{ reasoning_effort = "low" }}
        {common}
        [[models]]
        name = "azure"
        preset = "azure"
        query = {{ api-version = "2024-10-21", code = "{{key}}" }}
        {common}
        [[models]]
        name = "claude"
        preset = "anthropic"
        {common}
    """)
    run = run_actions.start(actor=None, plan=run_file.read(file), foreground=True)
    send_and_score(run)
    azure, openai = sorted(server.requests, key=lambda request: request.body["model"])
    assert {
        "store": False,
        "reasoning_effort": "low",
        "max_completion_tokens": 2048,
    }.items() <= openai.body.items()
    assert openai.headers["authorization"] == f"Bearer {KEY}"
    assert dict(parse_qsl(azure.path.partition("?")[2])) == {"api-version": "2024-10-21", "code": KEY}
    assert (azure.headers["api-key"], azure.headers.get("authorization")) == (KEY, None)
    assert "no temperature above 1" in run.conditions.get(model="claude").unsupported
    stored = [list(table.objects.values()) for table in (Exchange, Endpoint, AuditEvent)]
    assert "[key]" in str(stored)
    assert "secret" not in str(stored) + caplog.text + run.cause
    file.write_text(file.read_text().replace('"OpenAI"', '"openia"'))
    with pytest.raises(Refusal, match=r"model 1.*Use one of: openai"):
        run_file.read(file)


def test_every_preset_is_a_whole_endpoint_once_azure_has_its_name():
    for name in presets.PRESETS.keys() - {"azure"}:
        assert actions.described(preset=name, model="any").base_url.endswith(("/v1", "/openai"))
    with pytest.raises(Invalid, match="in place of YOUR-RESOURCE"):
        actions.described(preset="azure", model="any")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"extra_body": {"temperature": 0}}, "“temperature” is set by"),
        ({"extra_body": {"n": 5}}, "“n” is set by"),
        ({"extra_body": {"a": float("nan")}}, "what JSON can hold"),
        ({"extra_body": {"a": "\0"}}, "no broken ones"),
        ({"extra_body": []}, "names with their values"),
        ({"extra_body": {"user": KEY}}, "holds the API key"),
        ({"headers": {"X-Api-Key": "another-secret"}}, "Give the key as the API key"),
        ({"query": {"key": "another-secret"}}, "Give the key as the API key"),
        ({"headers": {"X-Team": "one\r\nX-More: two"}}, "one line"),
        ({"headers": {"X-Team": ["one"]}}, "text as its value"),
        ({"headers": {"Content-Length": "1"}}, "cannot be changed"),
        ({"currency": "$"}, "three letters"),
    ],
)
def test_bad_additions_are_named_and_no_key_is_quoted(settings, words):
    with pytest.raises(Invalid, match=words) as refused:
        actions.described(preset="vllm", model="any", api_key=KEY, **settings)
    assert list(refused.value.errors) == list(settings)
    assert "secret" not in str(refused.value)


def test_the_form_takes_them_and_never_shows_a_key_that_was_pasted_among_them(server, admin):
    browser, form = make.browser_for(admin), FORM | {"base_url": server.url, "api_key": KEY}
    assert "api-key: {key}" in browser.get("/endpoints/new/?preset=azure").text
    page = browser.post("/endpoints/new/", form | {"headers": f"X-Team: {KEY}\napi-key: other-secret"}).text
    assert "holds the API key" in page
    assert "secret" not in page
    page = browser.post("/endpoints/new/", form | {"query": "api-version", "extra_body": "{store}"}).text
    assert "as name=value" in page
    assert "This is not JSON" in page
    added = {"headers": "authorization: Token {key}", "query": "v=1", "extra_body": '{"store": false}'}
    browser.post("/endpoints/new/", form | added | {"test": ""})
    sent = {(r.path, r.headers["authorization"], r.body["store"]) for r in server.requests}
    assert sent == {("/v1/chat/completions?v=1", f"Token {KEY}", False)}
    browser.post(f"/endpoints/{Endpoint.objects.get().pk}/", form | {"timeout": 5})
    assert Endpoint.objects.values_list("timeout", "query").get() == (5, {"v": "1"})


def test_an_admin_registers_changes_and_tests_one_through_the_api(server, admin):
    api, body = (
        make.api_for(admin),
        {"name": "gpt", "preset": "openai", "base_url": server.url, "api_key": KEY},
    )

    def send(method, path, data, client=api):
        return getattr(client, method)(
            f"/api/v1/endpoints/{path}", json.dumps(data), content_type="application/json"
        )

    assert send("post", "", body, make.api_for(make.user("staff"))).status_code == 403
    made = send("post", "", body | {"headers": {"X-Key": "{key}"}})
    assert (made.status_code, made.json()["extra_body"], KEY in made.text) == (201, {"store": False}, False)
    assert send("post", "", body).json()["errors"] == {"name": "Another endpoint has this name."}
    path = f"{made.json()['id']}/"
    assert list(send("patch", path, {"query": "a=1"}).json()["errors"]) == ["query"]
    assert send("patch", path, {"query": {"a": 1}}).json()["headers"] == {"X-Key": "{key}"}
    assert send("post", f"{path}test/", {}).json()["works"]
    assert (server.requests[0].path, server.requests[0].headers["x-key"]) == ("/v1/chat/completions?a=1", KEY)


def test_models_are_listed_under_the_rules_for_keys_addresses_and_redirects(server, admin, monkeypatch):
    browser, endpoint = make.browser_for(admin), runs.endpoint(server, key=KEY)

    def listed(page=endpoint.pk, **fields):
        return browser.post(f"/endpoints/{page}/", {"list_models": 1, "base_url": server.url, **fields}).text

    server.answer = MODELS
    page = listed()
    assert "2 models" in page
    assert "&lt;b&gt;Large" in page
    assert (server.requests[0].path, server.requests[0].headers["authorization"]) == (
        "/v1/models",
        f"Bearer {KEY}",
    )
    monkeypatch.setitem(presets.PRESETS["anthropic"].settings, "base_url", server.url)
    listed("new", api_key="typed-key")
    assert (server.requests[1].headers["x-api-key"], server.requests[1].headers.get("authorization")) == (
        "typed-key",
        None,
    )
    with Server() as other:
        assert "never sent to a new address" in listed(base_url=other.url)
        assert "cannot hold a password" in listed(base_url=other.url.replace("//", "//me:pw@"))
        for server.answer, words in [
            (Raw(307, "", {"Location": f"{other.url}/models"}), "redirects"),
            (error(401, f"Bad key {KEY}"), "Bad key [key]"),
            (LOW, "names none"),
        ]:
            assert words in listed()
    assert (other.requests, Endpoint.objects.count()) == ([], 1)
