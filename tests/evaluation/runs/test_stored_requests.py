"""What a run keeps of its requests, and what goes when it is deleted."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from clinquorum.core import shown
from evaluation.engine.questions import protocol_of
from evaluation.models import Audit, Call, Exchange, Run, Screening, ScreeningRound, SentMessages, Trial
from evaluation.reports import judge_calls
from evaluation.runs import actions, deleting
from evaluation.runs.erasure import erase_calls
from evaluation.subsets import actions as subsets
from tests.support import make, runs
from tests.support.endpoint import Server
from tests.support.judges import answering, rubric_release

pytestmark = pytest.mark.django_db


@pytest.fixture
def server():
    with Server(answering(lambda request: f"Ça va? 你好 {request.body['model']}", lambda _: True)) as server:
        yield server


def judged(server, release, *models):
    tested = [runs.endpoint(server, name) for name in models]
    return runs.worked(release, *tested, protocol="rubric", judges=[runs.endpoint(server)])


def shown_requests(run):
    protocol = protocol_of(run)
    calls = run.calls.filter(subject__isnull=False).order_by("id")
    return [judge_calls.described(protocol, call, with_request=True)["request"] for call in calls]


def spelt(requests):
    return sorted(json.dumps(request, sort_keys=True) for request in requests)


def test_a_judges_request_is_shown_as_it_was_sent_from_little_space_and_is_erased_whole(server):
    run = judged(server, rubric_release([[1, 2, 3], [4]]), "a")
    sent = spelt(request.body for request in server.requests if request.body["model"] != "a")
    assert len(sent) == 4
    assert spelt(shown_requests(run)) == sent
    alike = list(SentMessages.objects.filter(like__isnull=False))
    assert [len(row.packed) < len(row.text) / 10 for row in alike] == [True, True]

    # As an earlier version stored it.
    SentMessages.objects.filter(pk=alike[0].pk).update(content=alike[0].text, packed=None, like=None)
    assert spelt(shown_requests(run)) == sent

    first, second = run.items().order_by("position")
    erase_calls(actor=None, items=run.items().filter(pk=first.pk))
    connection.check_constraints()
    assert set(SentMessages.objects.values_list("item", flat=True)) == {second.pk}
    assert [request is None for request in shown_requests(run)].count(True) == 3


def test_an_admin_deletes_a_run_and_what_no_other_run_shares(server, admin):
    release = rubric_release([[1, 2], [3]])
    kept = judged(server, release, "a")
    before, rows = shown_requests(kept), set(SentMessages.objects.values_list("pk", flat=True))
    server.answer = answering(lambda request: f"Ça va? 你好 {request.body['model'][0]}", lambda _: True)
    gone = judged(server, release, "a2", "b")
    assert SentMessages.objects.count() > len(rows)

    browser, address = make.browser_for(admin), f"/runs/{gone.pk}/"
    assert "Delete this run" not in make.browser_for(make.user("staff")).get(address).text
    stamp = browser.get(address).context["deletion"]["stamp"]
    stale = shown.stamp({"State": "Finished", "Calls": 1})
    assert browser.post(f"{address}delete/", {"shown": stale}).url == address
    assert (
        f"Run {gone.pk} is deleted" in browser.post(f"{address}delete/", {"shown": stamp}, follow=True).text
    )
    connection.check_constraints()
    assert browser.get(address).status_code == 404
    assert set(SentMessages.objects.values_list("pk", flat=True)) == rows
    assert shown_requests(kept) == before
    log = browser.get("/audit/").text
    assert f"deleted run {gone.pk} on" in log
    assert "with 10 calls" in log

    address = f"/api/v1/runs/{kept.pk}/"
    assert make.api_for(make.user("staff")).delete(address).status_code == 403
    assert make.api_for(admin).delete(address).status_code == 204
    connection.check_constraints()
    assert not any(table.objects.exists() for table in (Run, Call, Exchange, SentMessages))


def test_a_run_stays_while_anything_rests_on_it(server, admin):
    release, api = rubric_release([[1], [2]]), make.api_for(admin)
    chooser = judged(server, release, "a")
    subsets.make(actor=None, parent=release, name="hard", version="1.0.0", runs=[chooser.pk], worst=1)
    model = runs.endpoint(server)
    others = [
        runs.start(release, model, protocol="rubric", judges=[model], foreground=True) for _ in range(7)
    ]
    going, audited, screened, tried, trial, in_flight, free = others
    for run in others[1:]:
        actions.cancel(actor=None, run=run)
    Audit.objects.create(run=audited, study=make.study(), seed=1, size=1, population=1)
    ScreeningRound.objects.create(
        run=screened,
        study=make.study(),
        screening=Screening.objects.create(release=release),
        condition=screened.conditions.get(),
        **{"seed": 1, "number": 1, "excluded": 0},
    )
    Trial.objects.create(run=trial, of=tried)
    in_flight.calls.create(
        condition=in_flight.conditions.get(),
        item=release.items.earliest("id"),
        repeat=9,
        due_at=timezone.now() + timedelta(minutes=5),
    )
    for run, reason in {
        chooser: "hard@1.0.0 were chosen",
        going: "still going",
        audited: "sample of it",
        screened: "a screening",
        tried: "tried on its conversations",
        trial: "records which conversations",
        in_flight: "still coming in",
    }.items():
        refused = api.delete(f"/api/v1/runs/{run.pk}/")
        assert (refused.status_code, reason in refused.text) == (409, True), reason
    assert "hard@1.0.0 were chosen" in make.browser_for(admin).get(f"/runs/{chooser.pk}/").text
    deleting.delete(actor=admin, run=free)
    assert Run.objects.count() == 7
