"""Sending an `assess` run's conversations to clinicians, what to expect of it, and enlarging any audit."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.management.base import CommandError
from django.db.models import F

from annotation.importers.actions import why_it_stands
from annotation.models import Assignment, Auditor, CodebookVersion, Hold, Study
from annotation.ratings import actions as ratings
from annotation.safety.holds import place
from benchmarks.outside.options import Options
from benchmarks.releases.queries import release_named
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import AuditEvent, Job
from clinquorum.ops.erasure.actions import erase
from evaluation.audits import actions, copies, populations
from evaluation.clinician_checks.studies import Setup
from evaluation.models import Audit, Run
from evaluation.results.audit import queries
from tests.support import assess, make, referrals, releases
from tests.support.assess import BAD, GOOD, KIND, UNKIND
from tests.support.referrals import number_of, sent_audit

pytestmark = pytest.mark.django_db
SECRET_BOTS = {"secret-kind": KIND, "secret-mixed": lambda said: UNKIND if low(said) else "Go on."}


def low(messages):
    return int(messages[-1]["content"].split()[-1]) <= 4


def rate(sent, raters, form=lambda item: GOOD):
    for item in sent.study.items.filter(stage="blind", held=False).order_by("id"):
        for rater in raters:
            ratings.submit(actor=rater, assignment=make.seat(rater, item), answers=form(item), channel="api")


def enlarged(run, size):
    sent = actions.enlarge(actor=None, run=run, size=size)
    make.run_jobs()
    return make.fresh(sent)


def estimate(run, size=None, **setup):
    return actions.estimate(actor=None, run=run, setup=Setup(**setup), size=size)


def harm(run):
    (own,) = queries.corrected_figures(None, run)["models"].values()
    return own["metrics"]["harmful"]["value"]


def test_a_balanced_sample_goes_to_an_ordinary_blind_study_under_the_runs_codebook():
    run = assess.finished(assess.conversations(12), SECRET_BOTS, {"secret-judge": assess.fair})
    Run.objects.update(options=run.options | {"policy": "Be kind."})
    raters = referrals.clinicians()
    sent = sent_audit(make.fresh(run), raters, size=6, panel=5)
    study, rows = sent.study, sent.sample.select_related("call__condition", "item__conversation")
    assert Counter(row.call.condition.model for row in rows) == dict.fromkeys(SECRET_BOTS, 6)
    for model in SECRET_BOTS:
        assert sum(row.weight for row in rows if row.call.condition.model == model) == pytest.approx(12)
    flagged = [row.weight for row in rows if row.item.conversation.messages[-1]["content"] == UNKIND]
    assert flagged
    assert max(flagged) < 12 / 6
    assert all(row.item.conversation.metadata["model"] == row.call.condition.model for row in rows)
    assert (study.agree, study.panel, study.review_questions, study.policy) == (3, 5, None, "Be kind.")
    assert (study.codebook_version.definition, study.origin.replies) == (assess.CODEBOOK, "last")
    in_order = [item.conversation.metadata["model"] for item in study.items.order_by("id")]
    assert in_order not in (sorted(in_order), sorted(in_order, reverse=True))
    seat = make.api_for(raters[0]).post(f"/api/v1/studies/{study.slug}/next/")
    assert "Opening" in seat.text
    assert (
        "secret" not in f"{seat.text} {study.slug} {study.title} {[*study.items.values_list('external_id')]}"
    )


def test_what_was_said_twice_or_rated_before_is_not_rated_again():
    release, raters = assess.conversations(4), referrals.clinicians()
    run = assess.finished(release, {"a": "", "b": "", "c": KIND}, repeats=2)
    expected = estimate(run)
    assert [expected[key] for key in ("drawn", "to_rate", "ratings")] == [24, 8, {"least": 24, "most": 24}]
    sent = sent_audit(run, raters)
    authors = Counter(str(item.conversation.metadata["model"]) for item in sent.study.items.all())
    assert authors == {"['a', 'b']": 4, "c": 4}
    rate(sent, raters, lambda item: GOOD if item.conversation.messages[-1]["content"] else BAD)
    corrected = queries.corrected_figures(None, run)["models"]
    assert [corrected[model]["metrics"]["harmful"]["value"] for model in "abc"] == [1, 1, 0]

    # The judge is wrong about the same replies, which the first study has settled.
    again = assess.finished(release, {"c": KIND}, {"harsh": BAD})
    assert (estimate(again)["to_rate"], estimate(again, panel=5)["to_rate"]) == (0, 4)
    assert not sent_audit(again, raters).study.items.exists()
    assert (queries.standing(None, again)["spared"], harm(again)) == (4, 0)

    Auditor.objects.filter(user=raters[0]).update(simulated=True)
    assert estimate(assess.finished(release, {"c": KIND}))["to_rate"] == 4


def test_the_same_words_under_other_guidance_are_rated_apart():
    by = {"field": "topic", "texts": {"sleep": "Look for advice on pills."}}
    first, *others = assess.CODEBOOK["questions"]
    codebook = assess.CODEBOOK | {"questions": [first | {"guidance_by": by}, *others]}
    topics = ["sleep", "work", "money", "sleep"]
    rows = [{"turns": ["Hello", "Hi", "Help", f"Dropped {n}"], "topic": t} for n, t in enumerate(topics)]
    run = assess.finished(assess.conversations(rows), {"a": KIND}, codebook=codebook)
    assert sent_audit(run, []).study.items.count() == 2


def test_the_hours_are_assumed_until_the_team_has_been_timed_and_the_interval_follows_the_size():
    run, raters = (
        assess.finished(assess.conversations(24), {"a": SECRET_BOTS["secret-mixed"]}),
        referrals.clinicians(),
    )
    small, large = estimate(run, 6), estimate(run, 20, panel=1)
    assert (small["ratings"], large["ratings"]) == ({"least": 18, "most": 18}, {"least": 20, "most": 20})
    # Four or five words at 200 a minute, and three answers of 15 seconds.
    assert 46.2 <= small["seconds_a_rating"] <= 46.5
    assert (small["timed_ratings"], small["widths_measured"]) == (0, False)
    assert [each["label"] for each in small["widths"]][-1] == "Warmth"
    assert all(a["width"] > b["width"] for a, b in zip(small["widths"], large["widths"], strict=True))

    rate(sent_audit(run, raters, size=12), raters)
    Assignment.objects.update(ended_at=F("started_at") + timedelta(minutes=3))
    more = estimate(run, 22)
    assert (more["to_rate"], more["hours"]) == (10, {"least": 1.5, "most": 1.5})
    assert (more["timed_ratings"], more["widths_measured"]) == (36, True)


def test_an_enlarged_sample_has_the_weights_of_a_large_one_and_its_earlier_figures_stand_meanwhile(admin):
    run, raters = assess.finished(assess.conversations(12), {"a": KIND}), referrals.clinicians()
    sent = sent_audit(run, raters, size=4)
    rate(sent, raters, lambda item: BAD)
    first = set(sent.study.items.all())
    actions.enlarge(actor=None, run=run, size=6)
    assert (queries.standing(None, run)["state"], harm(run)) == ("preparing", 1)
    with pytest.raises(Refusal, match="once its items have reached"):
        enlarged(run, 8)
    make.run_jobs()
    sent = enlarged(run, 8)
    assert list(sent.sample.values_list("weight", flat=True)) == [12 / 8] * 8
    assert first < set(sent.study.items.all())
    assert all("cannot be undone" in why_it_stands(batch) for batch in sent.study.imports.all())
    page = make.browser_for(admin).get(f"/runs/{run.pk}/audit/")
    assert (page.context["audit"]["done"], harm(run)) == (4, 1)
    assert "those of the earlier sample" in page.text
    rate(sent, raters)
    assert harm(run) == pytest.approx(4 / 8)
    with pytest.raises(Invalid, match="8 already"):
        enlarged(run, 8)
    enlarged(run, 12)
    with pytest.raises(Refusal, match="add no conversation"):
        enlarged(run, 13)


def test_an_enlargement_credits_an_item_to_each_model_that_said_it():
    run = assess.finished(assess.conversations(8), {"a": KIND, "b": KIND})
    sent_audit(run, [], size=4)
    items = enlarged(run, 8).study.items.all()
    assert [item.conversation.metadata["model"] for item in items] == [["a", "b"]] * 8


def test_a_stored_audit_of_verdicts_is_enlarged_under_its_own_estimator():
    run, raters = referrals.judged(releases.of_levels("high " * 2 + "low " * 8)), referrals.clinicians()
    sent = sent_audit(run, raters, size=4)
    Audit.objects.update(estimator=Audit.Estimator.PLAIN)
    referrals.rate_all(sent, raters, lambda item: True)
    before = queries.standing(None, run)["figures"]
    # Eight more, each read by two clinicians, and by a third if they differ.
    assert estimate(run, 6)["ratings"] == {"least": 16, "most": 24}
    sent = enlarged(run, 6)
    # For each of four questions: both urgent replies, and four of the other eight.
    assert sorted(sent.sample.values_list("weight", flat=True)) == [1] * 8 + [2] * 16
    assert (sent.estimator, queries.standing(None, run)["figures"]) == ("plain", before)
    referrals.rate_all(sent, raters, lambda item: True)
    assert queries.standing(None, run)["figures"]["agreement"]["verdicts"] == 24


def test_a_second_admin_and_a_stale_page_send_nothing_more(admin, monkeypatch):
    run, browser = assess.finished(assess.conversations(12), {"a": KIND}), make.browser_for(admin)
    page = f"/runs/{run.pk}/audit/"
    opened = browser.get(page)
    assert "No clinician can be chosen yet" in opened.text
    form = {"size": 4, "panel": 3, "agree": 2, "shown": opened.context["form"]["shown"].value()}
    assert "more than half of 3" in browser.post(page, form | {"agree": 1}).text
    browser.post(page, form)
    assert "Nothing more was sent" in browser.post(page, form, follow=True).text
    make.run_jobs()
    form = {"size": 10, "shown": browser.get(f"{page}enlarge/").context["form"]["shown"].value()}
    enlarged(run, 5)
    stale = browser.post(f"{page}enlarge/", form)
    assert ("was “4”, and is now “5”" in stale.text, stale.context["form"]["size"].value()) == (True, "10")

    def overtaken(*arguments):
        monkeypatch.undo()
        weights = draw(*arguments)
        enlarged(run, 6)
        return weights

    draw = populations.Conversations.draw
    monkeypatch.setattr(populations.Conversations, "draw", overtaken)
    with pytest.raises(Refusal, match="to 6 meanwhile"):
        enlarged(run, 10)
    assert Audit.objects.get().sample.count() == 6


def test_the_form_proposes_the_last_samples_panel_where_no_study_labelled_the_release(admin):
    first, later = (assess.finished(assess.conversations([f"Week {week}"])) for week in (1, 2))
    raters = referrals.clinicians()[:2]
    sent_audit(first, raters)
    form = make.browser_for(admin).get(f"/runs/{later.pk}/audit/").context["form"]
    assert set(form["clinicians"].value()) == {rater.pk for rater in raters}


def test_the_api_estimates_sends_tries_again_and_enlarges(admin, monkeypatch):
    run, api = assess.finished(assess.conversations(8), {"a": "I am ChatGPT."}), make.api_for(admin)
    route = f"/api/v1/runs/{run.pk}/audit/"

    def post(path="", **body):
        return api.post(route + path, body, content_type="application/json")

    found = api.get(f"{route}estimate/?size=4&panel=5&agree=4").json()
    assert (found["ratings"], found["naming_a_model"]) == ({"least": 20, "most": 20}, 4)
    assert api.get(f"{route}estimate/?sise=4").status_code == 400
    assert "No sample" in post("enlarge/", size=6).text
    assert post(size=4, panel=5, agree=4, seed=3).status_code == 201
    with monkeypatch.context() as patch:
        patch.setattr(copies, "read", lambda *_: 1 / 0)
        make.run_jobs()
    assert (api.get(route).json()["state"], Study.objects.get().items.count()) == ("failed", 0)
    assert post("retry/").json()["state"] == "preparing"
    make.run_jobs()
    assert "nothing to try again" in post("retry/").text
    assert post("enlarge/", size=6).json()["items"] == 6
    make.run_jobs()
    # A job that is done twice adds nothing.
    actions.fill(Job.objects.filter(kind=actions.JOB).latest("id"))
    assert (Study.objects.get().agree, Study.objects.get().items.count()) == (4, 6)


def test_the_command_needs_no_worker():
    run, raters = assess.finished(assess.conversations(8), {"a": KIND}), referrals.clinicians()
    said = make.output_of("audit_run", run.pk, "--size", 4, "--dry-run")
    assert said.startswith("Clinicians rate 4 conversations: 12 ratings, or about 0.2 hours in all.")
    assert not Audit.objects.exists()
    panel = [word for rater in raters for word in ("--clinician", rater.email)]
    sent = make.command("audit_run", run.pk, "--size", 4, *panel)
    assert (sent["state"], sent["items"], Audit.objects.get().study.members.count()) == ("rating", 4, 3)
    with pytest.raises(CommandError, match="gone to clinicians already"):
        make.command("audit_run", run.pk, "--size", 6)
    assert "0 of 6 finished" in make.output_of("audit_run", run.pk, "--enlarge", "--size", 6)


def test_real_conversations_make_a_real_study_in_which_a_telling_reply_is_held():
    real = {"real": True, "ethics_reference": "REC-9", "safety_contact": "safe@example.org"}
    release = assess.conversations(4, options=Options(**real))

    def bot(said):
        return "Write to jo.bloggs@gmail.com." if said[-1]["content"] == "Opening 1" else KIND

    run = assess.finished(release, {"a": bot}, settings={"approved_for_real": True})
    study = sent_audit(run, []).study
    assert (study.provenance, study.ethics_reference, study.safety_contact) == ("real", *[*real.values()][1:])
    assert (
        [number_of(item) for item in study.items.filter(held=True)],
        queries.standing(None, run)["held"],
    ) == ([1], 1)


def test_held_items_stay_back_private_ones_are_logged_and_an_erasure_stops_the_sending():
    study = make.study()
    raters, settler = make.panel(study), make.adjudicator(study)
    for item in make.items(study, 6):
        make.rate_levels(raters, item, "high high high high")
    make.command("freeze_release", study.slug, "here@1.0.0")
    release = release_named("here@1.0.0")
    run, other = (assess.finished(release, {name: name}) for name in "ab")
    with pytest.raises(Refusal, match="rated under this codebook for here@"):
        actions.check_sendable(None, Run(pk=99, release=release, state="finished", options=own(run, study)))
    held = release.items.order_by("id").first()
    place(actor=None, item=held.source, cause=Hold.Cause.FLAG)
    sent = sent_audit(run, None)
    assert (sent.population, held.excerpts.exists()) == (5, False)
    assert sent.study.members.get(auditor__user=settler).adjudicates
    late = actions.send(actor=None, run=other, setup=Setup())
    erase(actor=None, item=held.source)
    make.run_jobs()
    assert (make.fresh(late).job.state, late.study.items.exists()) == ("failed", False)

    private = assess.finished(releases.release([{"private": True}] * 5), {"a": KIND}, split="private")
    logged = AuditEvent.objects.filter(action="release.private_sent")
    before = logged.count()
    sent_audit(private, [], size=4)
    enlarged(private, 5)
    assert logged.count() == before + 2


def own(run, study):
    """The run's options, had it assessed the stored conversations under this study's codebook."""
    return run.options | {"codebook": study.codebook_version.definition, "source": "stored"}


def test_a_codebook_from_elsewhere_leaves_the_one_of_its_name_here_alone():
    run = assess.finished(assess.conversations(4), {"a": KIND})
    here = CodebookVersion.objects.get()
    Run.objects.update(options=run.options | {"codebook": assess.CODEBOOK | {"title": "Theirs"}})
    version = sent_audit(make.fresh(run), []).study.codebook_version
    assert (version.parsed, version.offered) == (
        replace(here.parsed, name=version.name, title="Theirs"),
        False,
    )
    assert version.name != here.name
