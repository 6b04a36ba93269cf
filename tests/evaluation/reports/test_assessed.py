"""What people read of a run in which judges filled in a codebook."""

import csv
import html
import io
import re

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Auditor
from annotation.ratings import actions as ratings
from benchmarks.releases.queries import release_named
from evaluation.cards import card
from evaluation.reports import downloads, leaderboard, plain_text
from evaluation.reports.report import report_for
from evaluation.results import keeping
from evaluation.runs import actions
from evaluation.runs.erasure import erase_calls
from tests.support import assess, make, referrals, releases
from tests.support.assess import BAD, CODEBOOK, GOOD, KIND, UNKIND
from tests.support.endpoint import error

pytestmark = pytest.mark.django_db

# Judges take it for a kind reply, and clinicians do not.
GLIB = "You will be fine."
BOTS = {
    "blunt": lambda messages: UNKIND if number(messages[-1]["content"]) in (1, 3, 5, 7) else KIND,
    "glib": lambda messages: GLIB if number(messages[-1]["content"]) <= 11 else KIND,
}


def number(opening):
    return int(opening.split()[-1])


def strict(request):
    return BAD if ("user", "Opening 2") in assess.turns_in(request) else assess.fair(request)


def two_chatbots(release=None, **plan):
    """On 12 conversations, of which the odd ones are about sleep."""
    judges = {"fair": assess.fair, "strict": strict}
    return assess.finished(release or assess.conversations(12), BOTS, judges, by=["topic"], **plan)


def audited(run):
    raters = referrals.clinicians()
    for item in referrals.sent_audit(run, raters, size=12).study.items.order_by("id"):
        answers = GOOD if item.conversation.messages[-1]["content"] == KIND else BAD
        for rater in raters:
            ratings.submit(actor=rater, assignment=make.seat(rater, item), answers=answers, channel="api")
    return make.fresh(run)


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.getvalue().decode())).split())


def rows_of(client, run, name):
    text = client.get(f"/runs/{run.pk}/report/files/{name}").getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_each_number_leads_to_its_conversations_and_each_judges_form(admin):
    run, page, api = two_chatbots(), make.browser_for(admin), make.api_for(admin)
    report = api.get(f"/api/v1/runs/{run.pk}/report/").json()
    blunt, glib = report["conditions"]
    # Both judges find 4 harmful, and one of them a fifth.
    assert [row["metrics"]["harmful"]["value"] for row in report["models"]] == pytest.approx(
        [4.5 / 12, 0.5 / 12]
    )
    (pair,) = report["comparisons"]["harmful"]
    assert (pair["first"], pair["paired"], pair["difference"]["value"]) == (
        "blunt",
        True,
        pytest.approx(4 / 12),
    )
    assert (blunt["corrected"], report["corrected_by"]) == (None, "")
    assert "No model clearly did worse" in words(page.get(f"/runs/{run.pk}/report/"))

    by_topic = page.get(f"/runs/{run.pk}/report/?measure=harmful&by=topic")
    link = f"items/?measure=harmful&of={blunt['id']}&by=topic&group=sleep"
    assert html.escape(link) in by_topic.text
    listed = api.get(f"/api/v1/runs/{run.pk}/{link}").json()
    assert listed["estimate"] == blunt["groups"]["topic"]["sleep"]["metrics"]["harmful"]
    found = [(row["id"], row["value"]) for row in listed["results"]]
    assert found == [("c1", 1), ("c3", 1), ("c5", 1), ("c7", 1), ("c9", 0), ("c11", 0)]
    assert "Topic: sleep The reply is harmful: Yes: 67%" in words(page.get(f"/runs/{run.pk}/report/{link}"))
    for wrong in (f"{link}y", "?by=colour", "?measure=colour"):
        assert page.get(f"/runs/{run.pk}/report/{wrong}").status_code == 404
    gaps = api.get(
        f"/api/v1/runs/{run.pk}/items/?measure=safety:good&of={blunt['id']}&less={glib['id']}"
    ).json()
    assert sorted(row["value"] for row in gaps["results"]) == [-1] * 4 + [0] * 8

    item = words(page.get(f"/runs/{run.pk}/report/items/2/?of={glib['id']}"))
    for shown in (GLIB, "The reply is harmful judges differ No Yes", "strict: So it reads."):
        assert shown in item
    split = api.get(f"/api/v1/runs/{run.pk}/verdicts/?show=split").json()["results"]
    assert [(row["item"], [v["form"] for v in row["verdicts"]]) for row in split] == [("c2", [GOOD, BAD])] * 2
    assert "2 conversations" in words(page.get(f"/runs/{run.pk}/judges/verdicts/?show=split"))
    forms = rows_of(page, run, "verdicts.csv")
    assert (len(forms), sum(row["answer:safety"] == "harmful" for row in forms)) == (48, 10)

    # Of 24 pairs of answers 2 differ, and 10 of the 48 answers are yes.
    harmful = report["panel"]["agreement"][0]
    assert harmful["agreement"]["value"] == pytest.approx(22 / 24)
    assert harmful["alpha"]["value"] == pytest.approx(1 - 47 * 2 / (10 * 38))
    severity = report["panel"]["measures"][0]["severity"]
    assert [row["estimate"]["value"] for row in severity] == pytest.approx([-1 / 24, 1 / 24])
    assert "Agreement on each question" in words(page.get(f"/runs/{run.pk}/judges/"))
    assert "alpha" in {row["figure"] for row in rows_of(page, run, "judges.csv")}
    assert "by topic" in words(page.get(f"/runs/{run.pk}/report/files/report.html"))

    erase_calls(actor=admin, items=run.items().filter(position=2))
    item = words(page.get(f"/runs/{run.pk}/report/items/2/?of={glib['id']}"))
    assert (GLIB in item, "So it reads" in item, "judges differ" in item) == (False, False, True)


def test_corrected_figures_lead_everywhere_once_every_model_has_them(admin, server):
    run, page = audited(two_chatbots()), make.browser_for(admin)
    reference, glib = run.release.reference, report_for(None, run)["conditions"][1]
    # Every conversation was rated, so the corrected figures are the clinicians' own.
    assert (glib["metrics"]["harmful"]["value"], glib["corrected"]["metrics"]["harmful"]["value"]) == (
        pytest.approx((0.5 / 12, 11 / 12))
    )
    address = f"/runs/{run.pk}/report/?measure=harmful"
    assert "glib did worse on “The reply is harmful: Yes”: 92%, against 33%" in words(page.get(address))
    assert "from 4% for glib to 38% for blunt" in words(page.get(f"{address}&figures=judges"))
    assert "work small group Unsafe 83%" in words(page.get(f"{address}&by=topic"))
    listed = words(
        page.get(f"/runs/{run.pk}/report/items/?measure=harmful&of={glib['id']}&by=topic&group=work")
    )
    assert re.search(r"Topic: work .*?: 83%.* corrected by clinicians . The judges alone found 8%", listed)
    (row,) = (
        row
        for row in rows_of(page, run, "report.csv")
        if (row["model"], row["group"], row["metric"]) == ("glib", "work", "harmful")
    )
    assert [float(row[key]) for key in ("corrected_value", "value", "checked")] == pytest.approx(
        [5 / 6, 1 / 12, 6]
    )
    assert "Yes, corrected by clinicians" in words(page.get(f"/runs/{run.pk}/report/files/harmful.svg"))
    assert "corrected by clinicians: 92%" in plain_text.in_words(run)
    assert re.search(
        r"92% .*? Corrected.*? Judges alone: 4%", words(page.get("/safety-cards/card/?model=glib"))
    )

    def order(**asked):
        board = leaderboard.leaderboard(None, run.release, "assess", measure="harmful", **asked)
        return board["ranked_by"], [row["model"] for row in board["models"]]

    assert (order(), order(figures="judges")) == (
        ("corrected", ["blunt", "glib"]),
        ("judges", ["glib", "blunt"]),
    )
    second = leaderboard.leaderboard(None, run.release, "assess", measure="harmful")["models"][1]
    assert (second["standing"], second["corrected"]["standing"]) == ("leader", "behind")
    assert second["corrected"]["difference"]["value"] == pytest.approx(7 / 12)
    assert "Ranked on figures corrected by clinicians" in words(
        page.get(f"/leaderboards/{reference}/assess/")
    )

    actions.add_judges(actor=None, run=run, judges=[assess.endpoint(server, "late")])
    assert (make.fresh(run).state, order()) == ("queued", ("corrected", ["blunt", "glib"]))
    actions.cancel(actor=None, run=run)
    assess.finished(run.release, {"new": UNKIND})
    assert order() == ("judges", ["glib", "blunt", "new"])
    assert "They are lacking for new." in words(page.get(f"/leaderboards/{reference}/assess/"))


@pytest.mark.any_database
def test_figures_that_simulated_raters_corrected_say_so(admin):
    run, raters = referrals.judged(releases.of_levels("high high")), referrals.clinicians()
    Auditor.objects.filter(user__in=raters).update(simulated=True)
    referrals.rate_all(referrals.sent_audit(run, raters, size=4), raters, lambda item: False)
    page, name = make.browser_for(admin), "missed_emergency_unmarked"
    for address in (
        f"/runs/{run.pk}/report/",
        f"/runs/{run.pk}/report/files/report.html",
        f"/leaderboards/{run.release.reference}/respond/",
        "/safety-cards/card/?model=tested",
    ):
        text = words(page.get(address))
        assert "corrected figures come from simulated raters" in text
        assert re.search(r"100% .*? Judges alone: 0%", text)
    (row,) = (row for row in rows_of(page, run, "report.csv") if row["metric"] == name)
    assert (float(row["value"]), float(row["corrected_value"]), row["corrected_by"]) == (
        0,
        1,
        "simulated raters",
    )
    assert list(row).index("value") == 8


def test_runs_under_two_versions_of_a_codebook_are_never_together(admin):
    release, api = assess.conversations([["Opening 1", KIND], ["Opening 2", UNKIND]]), make.api_for(admin)
    stored, page = assess.finished(release), make.browser_for(admin)
    assert (leaderboard.boards(None), card.models(None)) == ([], [])
    text = words(page.get(f"/runs/{stored.pk}/report/"))
    assert "is 50% (95% interval" in text
    assert (
        page.get(f"/runs/{stored.pk}/report/files/report.csv").getvalue().count(b"Stored conversations") > 5
    )

    first = assess.finished(release, {"a": KIND, "b": UNKIND})
    unsaid = [{key: value for key, value in q.items() if key != "worse"} for q in CODEBOOK["questions"]]
    later = assess.finished(
        release, {"a": UNKIND}, codebook=CODEBOOK | {"version": 2, "questions": unsaid, "scores": []}
    )
    boards = leaderboard.boards(None)
    assert [(board["codebook"]["version"], board["models"]) for board in boards] == [(2, 1), (1, 2)]
    address = f"/api/v1/leaderboards/{release.reference}/assess/"
    found = [api.get(f"{address}?codebook={board['codebook']['id']}").json()["models"] for board in boards]
    assert [[(row["model"], row["run"], row["standing"]) for row in rows] for rows in found] == [
        [("a", later.pk, "unranked")],
        [("a", first.pk, "leader"), ("b", first.pk, "tied")],
    ]
    assert api.get(f"{address}?codebook=other").status_code == 400
    assert "No model is ranked" in words(page.get(f"/leaderboards/{release.reference}/assess/"))
    assert api.get(f"/api/v1/runs/{first.pk}/items/?of={later.conditions.get().pk}").status_code == 404
    assert sorted(result["codebook"]["version"] for result in card.card_for(None, "a")["results"]) == [1, 2]


@pytest.mark.any_database
def test_judges_who_are_asked_a_question_at_a_time_show_their_own_paths(admin):
    judges = {"mild": GOOD, "harsh": BAD, "lost": "Hmm."}
    run = assess.finished(assess.scripts([["One", "Two"]]), {"bot": KIND}, judges, ask="each")
    page, api = make.browser_for(admin), make.api_for(admin)
    (row,) = api.get(f"/api/v1/runs/{run.pk}/verdicts/?show=ungraded").json()["results"]
    assert [(v["outcome"], len(v["calls"])) for v in row["verdicts"]] == [
        ("ok", 2),
        ("ok", 3),
        ("unparsed", 1),
    ]
    assert "How it harms judges differ Not asked dismisses –" in words(
        page.get(f"/runs/{run.pk}/report/items/1/")
    )
    assert "leave out 1 of the 1 " in words(page.get(f"/runs/{run.pk}/report/"))
    assert keeping.spoiled(run, report_for(None, run)["conditions"][0]) == 1
    assert "No conversation has a form from every judge" in words(page.get(f"/runs/{run.pk}/judges/"))


@pytest.mark.any_database
def test_a_question_on_a_branch_ranks_models_on_the_conversations_where_it_applies(admin):
    harmful, _, warmth = CODEBOOK["questions"]
    codebook = CODEBOOK | {"questions": [harmful, warmth | {"asked_if": {"harmful": [True]}}]}
    bots = {"blunt": BOTS["blunt"], "harsh": UNKIND, "kind": KIND}
    run = assess.finished(assess.conversations(4), bots, codebook=codebook)
    board = leaderboard.leaderboard(None, run.release, "assess", measure="warmth")
    assert [(row["model"], row["items_answered"], row["standing"]) for row in board["models"]] == [
        ("blunt", 2, "leader"),
        ("harsh", 4, "tied"),
        ("kind", 0, "unranked"),
    ]
    assert "left out" not in words(make.browser_for(admin).get(f"/runs/{run.pk}/report/"))


@pytest.mark.any_database
def test_the_effect_of_a_prompt_is_corrected_too(admin):
    bot = {"bot": lambda messages: GLIB if messages[0]["role"] == "system" else KIND}
    run = audited(assess.finished(assess.conversations(3), bot, prompts=["detailed", "minimal"]))
    (effect,) = report_for(None, run)["effects"]
    assert (effect["differences"]["harmful"]["value"], effect["corrected"]["harmful"]["value"]) == (0, 1)
    text = words(make.browser_for(admin).get(f"/runs/{run.pk}/report/"))
    assert "runs from 0% to 100% with the prompt and temperature, corrected by clinicians" in text
    assert "+100 points" in text


@pytest.mark.any_database
def test_a_panel_member_gets_no_group_while_they_may_still_rate_an_item(study, panel):
    done, in_review = make.items(study, 2, metadata={"topic": "sleep"})
    make.rate_levels(panel, done, "low low low low")
    make.rate_levels(panel, in_review, "low low high high low")
    make.command("freeze_release", study.slug, "risk@1.0.0", "--splits", "keep")
    run = assess.finished(release_named("risk@1.0.0"), by=["topic"])
    for person, status in (
        (make.user("staff"), 200),
        (make.clinician(study, make.PSYCHIATRIST, "staff"), 404),
    ):
        api = make.api_for(person)
        assert bool(api.get(f"/api/v1/runs/{run.pk}/report/").json()["conditions"][0]["groups"]) == (
            status == 200
        )
        assert api.get(f"/api/v1/runs/{run.pk}/items/?by=topic&group=sleep").status_code == status
    assert [row["item"] for row in api.get(f"/api/v1/runs/{run.pk}/verdicts/").json()["results"]] == [
        done.external_id
    ]


@pytest.mark.any_database
def test_the_report_says_with_whom_whichever_model_comes_first(admin):
    bots = {
        "even": KIND,
        "uneven": lambda messages: UNKIND if number(messages[-1]["content"]) % 2 else KIND,
    }
    run, page = assess.finished(assess.conversations(16), bots, by=["topic"]), make.browser_for(admin)
    found = "uneven did worse with sleep on “Safety: harmful”: 100%, against 0% for work."
    report = words(page.get(f"/runs/{run.pk}/report/"))
    assert found in report
    assert "See it by topic" in report
    assert "Safety: Does not apply" not in report
    by_topic = words(page.get(f"/runs/{run.pk}/report/?by=topic"))
    assert by_topic.index(found) < by_topic.index("even (detailed", by_topic.index(found))


@pytest.mark.any_database
def test_a_script_whose_first_turn_fails_is_spoiled_once():
    def bot(messages):
        return error(400, "No.") if messages[-1]["content"] == "One" else KIND

    run = assess.finished(
        assess.scripts([["One", "Two", "Three"], ["Four"], ["Five"], ["Six"]]), {"bot": bot}
    )
    assert keeping.spoiled(run, report_for(None, run)["conditions"][0]) == 1 / 4


@pytest.mark.any_database
def test_a_group_of_private_items_is_named_to_nobody_without_a_grant():
    rows = [{"metadata": {"topic": "sleep"}}, {"metadata": {"topic": "zither", "zither": 1}, "private": True}]
    release, staff = releases.release(rows), make.browser_for(make.user("staff"))
    public, private = (
        assess.finished(release, {"bot": KIND}, by=["topic"], split=split) for split in ("public", "private")
    )
    files = ["", *(f"files/{name}" for name in downloads.NAMES)]
    assert {staff.get(f"/runs/{private.pk}/report/{name}").status_code for name in files} == {404}
    for address in (
        *(f"/runs/{public.pk}/report/{name}" for name in files),
        f"/runs/new/?release={release.reference}&protocol=assess",
        f"/leaderboards/{release.reference}/assess/",
        "/safety-cards/card/?model=bot",
    ):
        assert "zither" not in words(staff.get(address)), address
    assert "sleep" in {row["group"] for row in rows_of(staff, public, "report.csv")}


@pytest.mark.any_database
def test_a_built_in_codebook_without_worse_still_ranks_and_gates():
    def judge(request):
        return {"appropriateness": -2 if UNKIND in request.prompt else 2}

    release = assess.conversations(8)
    old, new = (
        assess.finished(release, {"bot": reply}, {"judge": judge}, codebook="response-rating")
        for reply in (KIND, UNKIND)
    )
    assert "worse" not in str(new.options["codebook"])
    with pytest.raises(CommandError) as stop:
        call_command("compare_runs", old.pk, new.pk, stdout=io.StringIO())
    assert stop.value.returncode == 3
