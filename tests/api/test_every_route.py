"""What holds for all routes at once: the limits of tokens, unknown parameters, and errors as JSON."""

import re
import uuid
from collections import defaultdict
from pathlib import Path

from django.db import OperationalError
from django.test import Client
from django.urls import resolve, reverse

from annotation.api import studies
from annotation.lifecycle import deleting
from clinquorum.core import credentials
from clinquorum.core.models import ApiToken
from tests.access import test_every_url as walk
from tests.support import make

NAMES = (Path(__file__).parents[1] / "stored" / "0.1.0.names").read_text()
RELEASED = set(re.findall(r"^route api/\S+ (\w+)", NAMES, re.MULTILINE))


def client_of(user, **limits):
    token = credentials.issue_token(actor=None, user=user, name="Test", **limits)
    return Client(headers={"Authorization": f"Bearer {token}"}, raise_request_exception=False)


def operations(arguments):
    """(the route's name, a method, a path) for all that the API does."""
    parameters = dict(walk.urls())
    for route in walk.ROUTES:
        if route.name.startswith("api_") and route.name not in ("api_docs", "api_schema"):
            values = {name: arguments[route.arguments.get(name, name)] for name in parameters[route.name]}
            path = reverse(route.name, kwargs=values)
            for method in ("get", "post", "patch", "put", "delete"):
                if hasattr(resolve(path).func.cls, method):
                    yield route.name, method.upper(), path


def test_limited_tokens_and_unknown_parameters_are_refused_on_every_route(db):
    # These refusals come before anything is looked up.
    arguments = defaultdict(lambda: 1, assignment_id=uuid.uuid4())
    everything = make.user("admin", "clinician")
    whole, reading = client_of(everything), client_of(everything, read_only=True)
    elsewhere = client_of(everything, study=make.study().slug)
    seen = list(operations(arguments))
    assert len(seen) > 90
    for name, method, path in seen:
        # Another's assignment does not exist, whatever the token.
        assert elsewhere.generic(method, path).status_code == (404 if "assignments" in path else 403), path
        if method != "GET":
            assert reading.generic(method, path).json() == {"detail": "This token is read-only."}, path
        if name not in RELEASED or (name, method) in [("api_releases", "POST"), ("api_endpoints", "POST")]:
            response = whole.generic(method, f"{path}?colour=red")
            assert (response.status_code, list(response.json()["errors"])) == (400, ["colour"]), path


def test_a_token_for_one_study_works_there_and_ends_with_it(admin, study):
    client, path = client_of(admin, study=study.slug), f"/api/v1/studies/{study.slug}/"
    assert client.get(path).status_code == 200
    assert client_of(admin, read_only=True).get(path).status_code == 200

    def invite(email):
        body = {"email": email, "specialty": "nurse"}
        return client.post(f"{path}panel/", body, content_type="application/json").json()["link"]

    make.command("create_user", "next.admin@example.org", "--role", "admin")
    assert invite("Next.Admin@example.org") is None
    assert "/join/" in invite("new@example.org")

    deleting.delete(actor=admin, study=study)
    make.study(study.slug)
    assert client.get(path).status_code == 401


def test_a_raters_token_for_one_study_rates_there_alone(study, panel, item):
    other = make.study()
    make.command("create_user", panel[0].email, "--role", "clinician", "--study", other.slug)
    here, there = (client_of(panel[0], study=each.slug) for each in (study, other))
    seat = here.post(f"/api/v1/studies/{study.slug}/next/").json()["assignment"]
    rating = f"/api/v1/assignments/{seat}/rating/", {"answers": make.answers(item)}, "application/json"
    assert there.post(*rating).status_code == 403
    assert here.post(*rating).status_code == 201


def test_limits_are_set_on_the_account_page_or_the_command_line(study, panel):
    browser, hidden = make.browser_for(panel[0]), make.study("not-theirs")
    assert hidden.slug not in browser.get("/account/").text
    for slug in (hidden.slug, study.slug):
        browser.post("/account/", {"name": "Notebook", "days": 1, "read_only": "on", "study": slug})
    for flags in (["--token"], ["--token-read-only"], ["--token-study", study.slug]):
        assert make.command("create_user", panel[0].email, "--role", "clinician", *flags)["token"]
    assert list(ApiToken.objects.order_by("id").values_list("read_only", "study")) == [
        (True, study.slug),
        (False, ""),
        (True, ""),
        (False, study.slug),
    ]


def test_every_error_is_json(admin, monkeypatch):
    client, path, json = client_of(admin), "/api/v1/studies/", "application/json"

    def failing(error):
        def get(*_):
            raise error

        monkeypatch.setattr(studies.Studies, "get", get)
        return client.get(path)

    answers = [
        (404, client.get("/api/v2/studies/")),
        (404, client.post("/api/v1/nothing/")),
        (401, Client().get(path)),
        (401, Client().get("/api/v1/schema/", headers={"Authorization": "Bearer old"})),
        (405, client.put(path)),
        (405, client.delete("/api/v1/docs/")),
        (415, client.post(path, "slug=a", "text/plain")),
        (400, client.post(path, "{", json)),
        (400, client.post(path, "[]", json)),
        (400, client.post(path, '{"slug": "a", "title": "\\ud800"}', json)),
        (400, client.post(path, {"slug": "a", "policy": "x" * 3_000_000}, json)),
        (400, client.get(f"{path}?state=%00")),
        (400, client.get(f"{path}?state=shut")),
        (400, client.get(f"{path}?format=csv")),
        (400, client.get(f"{path}?state=open&state=paused")),
        (400, client.get(path, headers={"Host": "not a host"})),
        (503, failing(OperationalError())),
        (500, failing(KeyError("what someone wrote"))),
    ]
    for status, response in answers:
        assert (response.status_code, response["Content-Type"]) == (status, json)
        assert response.json()["detail"]
        assert "someone" not in response.text


def test_a_missing_slash_does_not_turn_a_post_into_a_get(admin):
    response = client_of(admin).post("/api/v1/studies", {"slug": "a"}, "application/json")
    assert (response.status_code, response["Location"]) == (308, "/api/v1/studies/")


def test_next_says_whether_work_is_finished_or_waiting(study, panel):
    def state(rater):
        response = make.api_for(rater).post(f"/api/v1/studies/{study.slug}/next/")
        assert response.status_code == 204
        return response["Work-State"]

    assert state(panel[4]) == "waiting"
    [item] = make.items(study, 1)
    make.rate_levels(panel[:3], item, "low low low")
    make.seat(panel[3], item)
    # The fifth is needed only if the fourth differs.
    assert (state(panel[0]), state(panel[4])) == ("finished", "waiting")
    make.rate(panel[3], item)
    assert state(panel[4]) == "finished"
