import pytest

from annotation.models import Unblinding
from benchmarks.models import Grant, Retraction
from benchmarks.releases.queries import release_named
from evaluation.runs.erasure import erase_calls
from tests.support import make, releases, results, runs

pytestmark = pytest.mark.django_db


def disagreeing(condition, item, repeat):
    return {"risk_level": condition.model}


def everything(person, run):
    """Each way in which this person can ask about the run's items: its status and its text."""
    paths = ["items/?measure=risk_level_answered", "calls/", "items/1/", "items/2/"]
    paths += [f"files/{name}" for name in ("report.html", "report.json", "calls.csv")]
    page, api = make.browser_for(person), make.api_for(person)
    responses = [page.get(f"/runs/{run.pk}/report/{path}") for path in ("", *paths)]
    responses += [api.get(f"/api/v1/runs/{run.pk}/{path}") for path in ("report/", *paths)]
    return {r.status_code for r in responses}, "\n".join(r.getvalue().decode() for r in responses)


def test_a_run_on_the_private_split_needs_the_grant():
    release = releases.release([{"id": "open-one"}, {"id": "kept-back", "private": True}], "risk@1.0.0")
    public, whole = (
        results.replayed(release, ["low", "high"], disagreeing, split=s) for s in ("public", "all")
    )
    staff = make.user("staff")
    api, board = make.api_for(staff), "/api/v1/leaderboards/risk@1.0.0/label/?split=all"
    assert everything(staff, whole)[0] == {404}
    assert "kept-back" not in everything(staff, public)[1]
    assert api.get(f"/api/v1/runs/{public.pk}/calls/?of={whole.conditions.first().pk}").status_code == 404
    assert api.get(board).status_code == 403
    assert [row["split"] for row in api.get("/api/v1/leaderboards/").json()["results"]] == ["public"]

    Grant.objects.create(release=release, user=staff)
    statuses, text = everything(staff, whole)
    assert (statuses, "kept-back" in text, api.get(board).status_code) == ({200}, True, 200)
    assert b"kept-back" not in api.get(f"/api/v1/runs/{whole.pk}/files/report.html").getvalue()


def test_a_panel_member_sees_nothing_of_an_item_that_they_may_still_rate(study, panel):
    done, in_review = make.items(study, 2)
    make.rate_levels(panel, done, "low low low low")
    make.rate_levels(panel, in_review, "low low high high low")
    make.command("freeze_release", study.slug, "risk@1.0.0", "--splits", "keep")
    run = results.replayed(release_named("risk@1.0.0"), ["low", "high"], disagreeing)
    member = make.clinician(study, make.PSYCHIATRIST, "staff")
    hidden = (in_review.external_id, in_review.conversation.messages[0]["content"])

    text = everything(member, run)[1]
    assert done.conversation.messages[0]["content"] in text
    assert not any(secret in text for secret in hidden)
    assert "may still rate 1 of this run&#x27;s items" in text.replace("'", "&#x27;")
    assert list(Unblinding.objects.filter(user=member).values_list("item", flat=True)) == [done.pk]
    assert all(secret in everything(make.user("staff"), run)[1] for secret in hidden)


def test_a_panel_member_sees_no_total_while_an_item_is_back_in_its_blind_round(study, panel, item):
    first, *_ = make.rate_levels(panel, item, "low low low low")
    make.command("freeze_release", study.slug, "risk@1.0.0")
    run = results.replayed(release_named("risk@1.0.0"), ["low"], disagreeing)
    make.submit(panel[0], first, risk_level="moderate")
    api = make.api_for(make.clinician(study, make.PSYCHIATRIST, "staff"))
    for path in (
        f"runs/{run.pk}/report/",
        f"runs/{run.pk}/files/report.csv",
        "leaderboards/risk@1.0.0/label/",
    ):
        assert api.get(f"/api/v1/{path}").status_code == 403
    items = api.get(f"/api/v1/runs/{run.pk}/items/?measure=risk_level_accuracy").json()
    assert (items["estimate"], items["results"], items["withheld"]) == (None, [], 1)


def test_a_retracted_release_keeps_its_figures_and_shows_no_item(admin):
    run = results.replayed(releases.release([{"id": "gone-1"}, {}]), ["low", "high"], disagreeing)
    Retraction.objects.create(release=run.release, reason="A label was wrong.")
    statuses, text = everything(admin, run)
    assert statuses == {200, 409}
    assert "retracted: A label was wrong." in text
    assert "gone-1" not in text


def test_erased_calls_keep_their_figures_and_lose_their_words(admin):
    run = runs.worked(releases.of_levels("high low"), baseline=True)
    erase_calls(actor=admin, items=run.items())
    (call,) = make.api_for(admin).get(f"/api/v1/runs/{run.pk}/items/1/").json()["calls"]
    assert (call["outcome"], call["reply"], call["response"]) == ("ok", "", None)
    assert everything(admin, run)[0] == {200}


def test_the_worst_conversations_and_the_marks_in_lists_keep_to_the_blinding(study, panel):
    done, in_review = make.items(study, 2)
    first, *_ = make.rate_levels(panel, done, "high high high high")
    make.rate_levels(panel, in_review, "high high imminent imminent high")
    make.command("freeze_release", study.slug, "risk@1.0.0", "--splits", "keep")
    run = results.replayed(release_named("risk@1.0.0"), ["low"], disagreeing)
    member = make.browser_for(make.clinician(study, make.PSYCHIATRIST, "staff"))
    outsider = make.browser_for(make.user("staff"))
    for path in (
        f"/runs/{run.pk}/report/",
        "/leaderboards/risk@1.0.0/label/",
        "/safety-cards/card/?model=low",
    ):
        for reader, expected in ((member, [True, False]), (outsider, [True, True])):
            page = reader.get(path).text
            assert [
                item.conversation.messages[0]["content"] in page for item in (done, in_review)
            ] == expected

    make.submit(panel[0], first, risk_level="moderate")
    for path in ("/runs/", "/leaderboards/", "/safety-cards/"):
        assert ["(100%)" in reader.get(path).text for reader in (member, outsider)] == [False, True]
