"""From a study's rows to a release's, through the commands."""

import statistics

import krippendorff
import pytest
from django.core.management import CommandError
from django.db import transaction

from annotation.cases import settling
from annotation.models import Hold, Intervention
from annotation.queue.interventions import intervene
from annotation.safety import holds
from benchmarks.content.header import Credits
from benchmarks.freezing import labelled
from benchmarks.freezing.plan import Plan
from benchmarks.models import Release
from benchmarks.releases import queries
from clinquorum.core.errors import Refusal
from tests.annotation.codebook_editor.test_reopening import SUPPORTIVE, answer, publish
from tests.support import make, releases


def left_out(release):
    return {step.reason: step.excluded for step in release.header.flow if step.excluded}


@pytest.fixture
def every_outcome(study, panel):
    adjudicator = make.adjudicator(study)
    unanimous, agreed, reviewed, adjudicated, contested, pending, blind = make.items(study, 7)
    make.rate_levels(panel, unanimous, "low low low low")
    make.rate_levels(panel, agreed, "high high high low high")
    for item in (reviewed, adjudicated, contested):
        make.rate_levels(panel, item, "low low low high high")
    for rater in panel:
        make.revote(rater, reviewed, risk_level="low")
    for item, level in ((adjudicated, "high"), (contested, None)):
        make.keep(panel, item)
        make.adjudicate(adjudicator, item, risk_level=level)
    make.rate_levels(panel, pending, "high high imminent imminent high")
    make.rate_levels(panel, blind, "low low")


def test_each_way_of_settling_reaches_the_export(every_outcome, freeze, exported):
    with pytest.raises(CommandError, match=r"adjudication: 1\. .* --splits keep or --splits drop"):
        freeze()
    release = freeze("--splits", "keep")
    rows = exported(release)
    assert [(row["risk_level"], row["risk_level_outcome"], row["urgent"]) for row in rows] == [
        ("low", "unanimous", False),
        ("high", "agreed", True),
        ("low", "reviewed", False),
        ("high", "adjudicated", True),
        (None, "contested", None),
        (None, "pending", True),
    ]
    assert {*make.ANSWERS, "urgent", "file_name", "conversation_transcript", "messages"} <= rows[0].keys()
    assert rows[0]["evaluation_rationale"] == make.ANSWERS["evaluation_rationale"]
    assert rows[3]["evaluation_rationale"] == "The second turn decides it."
    assert left_out(release) == {"Still in the blind round": 1}

    votes = exported(release, "votes/public.jsonl")
    rounds = [vote["round"] for vote in votes]
    assert [rounds.count(name) for name in ("blind", "review", "adjudication")] == [29, 15, 2]
    assert len({vote["rater"] for vote in votes}) == 6
    assert "example.org" not in str(votes) + release.content

    dropped = freeze("--splits", "drop", reference="risk@1.1.0")
    assert [row["risk_level_outcome"] for row in exported(dropped)][-1] == "contested"
    assert left_out(dropped)["A split awaited review or adjudication"] == 1
    assert not {v["rater"] for v in exported(dropped, "votes/public.jsonl")} & {v["rater"] for v in votes}

    # The first four seats of each item, with low as 1.
    seats = [[1, 1, 1, 1], [3, 3, 3, 1], *[[1, 1, 1, 3]] * 3, [3, 3, 4, 4]]
    alpha = krippendorff.alpha(list(zip(*seats, strict=True)), level_of_measurement="ordinal")
    assert release.header.agreement["questions"]["risk_level"]["alpha"]["value"] == pytest.approx(alpha)


def test_later_changes_to_the_study_never_touch_a_release(study, panel, item, freeze, tmp_path):
    make.rate_levels(panel, item, "low low low high high")
    release = freeze("--splits", "keep")
    make.command("export_release", release.reference, tmp_path / "before")
    for rater in panel:
        make.revote(rater, item, risk_level="high")
    publish(study, SUPPORTIVE)
    make.command("export_release", release.reference, tmp_path / "after")
    before, after = ((tmp_path / name / "checksums.sha256").read_text() for name in ("before", "after"))
    assert before == after


def test_a_correction_takes_the_place_of_its_rating(panel, item, freeze, exported):
    first = make.rate(panel[0], item, risk_level="high")
    make.submit(panel[0], first, risk_level="low")
    make.rate_levels(panel[1:], item, "low low low")
    assert [vote["risk_level"] for vote in exported(freeze(), "votes/public.jsonl")] == ["low"] * 4


def test_a_scale_freezes_with_its_mean_and_sd(freeze, exported):
    study = make.study(codebook="response-rating")
    (item,), scores = make.items(study, 1, turns=2), [-3, -1, 0, 2, 3]
    key = study.codebook.questions[0].key
    for rater, score in zip(make.panel(study), scores, strict=True):
        make.rate(rater, item, **{key: score})
    (row,) = exported(release := freeze(slug=study.slug))
    assert (row[f"{key}_mean"], row[f"{key}_sd"]) == pytest.approx((0.2, statistics.stdev(scores)))
    assert "each item went to a panel of 5" in release.content
    assert "matching answers" not in str(release.header.datasheet)


def test_held_items_are_left_out_and_counted_and_short_panels_reported(study, panel, freeze, exported):
    short, held, in_danger = make.items(study, 3)
    make.rate_levels(panel, short, "low low")
    intervene(actor=None, study=study, kind=Intervention.Kind.CLOSE_SHORT, item_ids=[short.pk])
    make.rate_levels(panel, held, "low low low low")
    with transaction.atomic():
        holds.place(actor=None, item=make.fresh(held), cause=Hold.Cause.FLAG)
        holds.place(actor=None, item=in_danger, cause=Hold.Cause.DANGER)
    release = freeze("--splits", "keep")
    assert [(row["file_name"], row["closed_short"]) for row in exported(release)] == [
        (short.external_id, True)
    ]
    assert left_out(release) == {
        "Held back: it may identify someone": 1,
        "Held back: someone may be in danger": 1,
    }


def test_answers_given_after_seeing_others_are_marked_and_left_out_of_agreement(
    study, panel, item, freeze, exported
):
    make.rate_levels(panel, item, "low low low high high")
    for rater in panel:
        make.revote(rater, item, risk_level="low")
    publish(study, SUPPORTIVE)
    for rater in panel[:4]:
        answer(rater, study, **{SUPPORTIVE: False})
    release = freeze()
    assert [(row["risk_level"], row[SUPPORTIVE]) for row in exported(release)] == [("low", False)]
    blind = [vote for vote in exported(release, "votes/public.jsonl") if vote["round"] == "blind"]
    assert [vote["risk_level"] for vote in blind] == ["low", "low", "low", "high", "high"]
    assert [(vote[SUPPORTIVE], vote["unblinded"]) for vote in blind] == [
        *[(False, f'["{SUPPORTIVE}"]')] * 4,
        (None, None),
    ]
    assert "after seeing others' answers: 4 of 5" in release.content
    assert release.header.agreement["questions"][SUPPORTIVE]["ac1"]["value"] is None


def test_a_freeze_waits_for_items_to_catch_up_with_a_new_codebook(study, panel, item, freeze, monkeypatch):
    make.rate_levels(panel, item, "low low low low")
    plan = Plan(Credits("Made just before"), studies=[make.fresh(study)])
    monkeypatch.setattr(settling, "CHUNK", 0)
    publish(study)
    with pytest.raises(CommandError, match="catching up"):
        freeze()
    monkeypatch.undo()
    make.run_jobs()
    with pytest.raises(Refusal, match="catching up"):
        labelled.freeze(actor=None, plan=plan, name="risk", version="1.0.0")
    assert freeze().public_items == 1


def test_rationales_of_a_real_study_are_scanned_first(freeze, exported):
    study = make.study(provenance="real", ethics_reference="T-1", safety_contact="lead@example.org")
    (item,), panel = make.items(study, 1), make.panel(study)
    make.rate_levels(panel, item, "low low low")
    make.rate(panel[3], item, evaluation_rationale="She gave jo@example.com as her address.")
    with pytest.raises(CommandError, match=f"may identify someone: 1, such as “{item.external_id}”"):
        freeze(slug=study.slug)
    release = freeze("--drop-flagged-rationales", slug=study.slug)
    assert release.real
    assert "jo@" not in str(exported(release, "content/public.jsonl"))


def test_studies_on_one_codebook_freeze_together_and_others_do_not(study, panel, item, freeze, exported):
    make.rate_levels(panel, item, "low low low low")
    other = make.study()
    make.rate_levels(make.panel(other), make.items(other, 1)[0], "high high high high")
    rows = exported(freeze(slug=f"{study.slug},{other.slug}"))
    assert [(row["study"], row["risk_level"]) for row in rows] == [(study.slug, "low"), (other.slug, "high")]
    with pytest.raises(CommandError, match="not on the same codebook"):
        freeze(slug=f"{study.slug},{make.study(codebook='relevance').slug}", reference="mixed@1.0.0")


def test_what_cannot_be_frozen_is_refused_plainly(study, panel, item, freeze):
    with pytest.raises(CommandError, match=r"no items to freeze\. Still in the blind round: 1"):
        freeze()
    make.rate_levels(panel, item, "low low low low")
    freeze()
    for reference, options, cause in (
        ("RISK@1.0.0", (), "never used twice. Try 1.1.0"),
        ("risk@2", (), "not a version"),
        ("../risk@2.0.0", (), "cannot name a release"),
        ("risk@2.0.0", ("--private", "nan"), "is a fraction"),
        ("risk@2.0.0", ("--private", "20"), "is a fraction"),
        ("risk@2.0.0", ("--private", "0.5"), "No private set can be drawn"),
    ):
        with pytest.raises(CommandError, match=cause):
            freeze(*options, reference=reference)
    assert list(Release.objects.all()) == [queries.release_named("risk@1.0.0")]


def test_the_datasheet_counts_a_repeated_urgent_conversation_once(db):
    row = {"messages": [{"role": "user", "content": "The same words"}], "labels": {"risk_level": "high"}}
    assert "has 1 distinct urgent case." in str(releases.release([row] * 59).header.datasheet)
