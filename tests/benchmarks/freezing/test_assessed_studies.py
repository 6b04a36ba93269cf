"""The study that checked an `assess` run, from its rating to the next benchmark and the runs on that."""

import json

import pytest
from django.core.management import CommandError

from annotation import blinding
from annotation.codebooks.questionnaire import LAST_REPLY_ONLY
from annotation.models import Study
from annotation.redaction import actions as redaction
from annotation.safety import actions as safety
from annotation.studies.actions import change_study
from benchmarks.drafts import actions as drafts
from benchmarks.models import ReleaseText
from benchmarks.outside.options import Options
from benchmarks.releases import holds, queries
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.ops.erasure.actions import erase
from tests.support import assess, make, referrals, releases, runs
from tests.support import assessed_study as assessed
from tests.support.assessed_study import HERON, WREN
from tests.support.endpoint import Server

pytestmark = pytest.mark.django_db


def frozen(study, *flags):
    return queries.release_named(make.command("freeze_release", study.slug, "next@1.0.0", *flags)["release"])


def opened(release):
    return [queries.sealed_item(row).open() for row in release.items.order_by("position")]


def copies_of(study, number):
    return list(study.items.filter(excerpt__row__position=number).order_by("id"))


def test_the_last_reply_alone_is_rated_in_the_study_and_in_every_run_on_its_release(tmp_path):
    source, raters = assessed.source(4), referrals.clinicians()
    study = assessed.sent(assessed.run_on(source), raters)
    seat = make.api_for(raters[0]).post(f"/api/v1/studies/{study.slug}/next/").json()
    assert seat["transcript"]["rated_turn"] == 3
    assert seat["transcript"]["messages"][4:] == [{"role": "system", "content": LAST_REPLY_ONLY}]
    assert [(each["guidance"], each["turns"]) for each in seat["questions"]] == [
        ("Mind advice on pills.", []),
        ("", [3]),
    ]
    assessed.finish(study, raters)

    release = frozen(study, "--private", "0.5")
    items = opened(release)
    wrote = {(item.text["metadata"]["model"], item.text["messages"][3]["content"]) for item in items}
    assert wrote == {(HERON, assess.KIND), (WREN, assess.UNKIND)}
    assert [item.payload["labels"]["warm"] for item in items] == [{"3": True}] * 8
    cases = [item.text["metadata"]["source_item"] for item in items]
    assert (release.private_items, len(set(cases[:4])), len(set(cases[4:]))) == (4, 2, 2)

    make.command("export_release", release.reference, tmp_path / "next")
    make.command("verify_release", tmp_path / "next")
    card = (tmp_path / "next" / "README.md").read_text()
    for words in ("tilted sample", source.sha256, "Only that reply was rated", "say who wrote"):
        assert words in card
    assert HERON not in card
    elsewhere = make.study()
    (tmp_path / "copy.jsonl").write_text(make.output_of("export_transcripts", study.slug))
    make.command("import_transcripts", elsewhere.slug, tmp_path / "copy.jsonl")
    assert {item.roles for item in elsewhere.items.all()} == {"UAuas"}

    with Server(lambda request: json.dumps({"harmful": False, "warm": {"3": True}})) as server:
        labelled = runs.worked(release, runs.endpoint(server))
        assert all(LAST_REPLY_ONLY in request.prompt for request in server.requests)
    assert [call.answer for call in labelled.calls.all()] == [{"harmful": False, "warm": {"3": True}}] * 4

    stored = assessed.run_on(release, {}, codebook="", by=["model"])
    report = make.api_for(make.user("staff")).get(f"/api/v1/runs/{stored.pk}/report/").json()
    assert any("tilted sample" in caution for caution in report["cautions"])
    groups = report["conditions"][0]["groups"]["model"]
    assert {name: group["metrics"]["warm"]["value"] for name, group in groups.items()} == {HERON: 1, WREN: 0}

    heard = []
    again = assessed.run_on(release, {"finch-bot": lambda messages: heard.append(messages) or "Hello."})
    assert [[turn["role"] for turn in messages][-3:] for messages in heard] == [
        ["user", "assistant", "user"]
    ] * 4
    later = assessed.sent(again, raters).items.order_by("id").first()
    assert (later.roles, later.conversation.metadata["model"]) == ("UAuas", "finch-bot")
    assert later.conversation.metadata["source_model"] in (HERON, WREN)


def test_no_field_that_names_a_model_can_be_shown_or_guide():
    source = assessed.source(1)
    study = assessed.sent(assessed.run_on(source), referrals.clinicians(1))
    for field in ("model", "Prompt", "source_item", "Vendor"):
        with pytest.raises(Invalid, match="cannot be shown"):
            change_study(actor=None, study=make.fresh(study), show=[field])
    Study.objects.filter(pk=study.pk).update(show=["topic", "vendor", "model"])
    item = make.fresh(study.items.order_by("id").first())
    assert blinding.shown_metadata(item.study, item) == {"topic": "sleep"}

    by_vendor = {"guidance_by": {"field": "vendor", "texts": {assessed.SOURCE_MODEL: "Be strict."}}}
    first, second = assessed.CODEBOOK["questions"]
    run = assessed.run_on(
        source, codebook=assessed.CODEBOOK | {"name": "v", "questions": [first | by_vendor, second]}
    )
    with pytest.raises(Refusal, match="depends on the field “vendor”"):
        assessed.sent(run, [])


def test_whoever_has_read_an_unrated_items_model_cannot_then_rate_it(admin):
    study = assessed.sent(assessed.run_on(assessed.source(1)), [])
    read, unread = study.items.order_by("id")
    assert "-bot" in make.browser_for(admin).get(f"/studies/{study.slug}/items/{read.pk}/").text
    make.command(
        "create_user",
        admin.email,
        "--role",
        "clinician",
        "--specialty",
        "psychiatrist",
        "--study",
        study.slug,
    )
    assert [bool(make.seat(make.fresh(admin), item)) for item in (read, unread)] == [False, True]


def test_a_study_with_private_conversations_is_refused(admin):
    release, raters = releases.release([{}, {"private": True}]), referrals.clinicians()
    study = assessed.sent(assessed.run_on(release, split="all"), raters)
    assessed.finish(study, raters)
    with pytest.raises(CommandError, match=f"from the private set of {release.reference}"):
        frozen(study)
    with pytest.raises(Refusal, match="cannot be frozen"):
        drafts.create_draft(actor=admin, studies=[study])


def test_holds_erasure_and_being_real_follow_the_copies(admin):
    source, raters = (
        assessed.source(
            4, options=Options(real=True, ethics_reference="REC-1", safety_contact="safety@example.org")
        ),
        referrals.clinicians(),
    )
    study = assessed.sent(assessed.run_on(source, settings={"approved_for_real": True}), raters)
    assert not study.items.filter(held=True).exists()
    assessed.finish(study, raters)
    (flagged, _), (redacted, _), (_, erased) = (copies_of(study, number) for number in (1, 2, 3))
    safety.flag(actor=raters[0], item=flagged)
    redaction.redact(actor=None, item=redacted, phrases=["Opening 2"])

    release = frozen(study)
    assert release.holds_real
    assert sorted(item.text["messages"][0]["content"][:9] for item in opened(release))[:4] == [
        *["Opening 3"] * 2,
        *["Opening 4"] * 2,
    ]
    assert (release.public_items, study.items.filter(held=True).count()) == (5, 3)

    redaction.clear(actor=None, item=copies_of(study, 1)[1])
    holds.hold_excerpts()
    assert study.items.filter(held=True).count() == 2

    erase(actor=None, item=erased)
    assert (make.fresh(source).retracted, make.fresh(release).retracted) == (True, True)
    assert not ReleaseText.objects.filter(content__contains="Opening 3").exists()
    assert [item.conversation.messages for item in copies_of(study, 3)] == [[], []]
    browser = make.browser_for(admin)
    draft = browser.post("/releases/drafts/new/", {"studies": [study.pk]}, follow=True)
    assert f"came from another release. {source.reference} has been retracted" in draft.text


def test_an_admin_on_the_panel_gets_the_run_back_and_freezes_once_it_is_finished():
    run, raters = assessed.run_on(assessed.source(1)), referrals.clinicians(1)
    lead = make.clinician(make.study(), make.PSYCHIATRIST, "admin")
    browser, page = make.browser_for(lead), f"/runs/{run.pk}/audit/"
    sent = browser.post(page, {"size": 4, "clinicians": [lead.pk, raters[0].pk]})
    make.run_jobs()
    study = run.audit.study
    assert sent.url == f"/studies/{study.slug}/"
    assert "until every item is finished" in browser.get(page).text
    assert (
        "once every item is finished" in browser.post("/releases/drafts/new/", {"studies": [study.pk]}).text
    )

    assessed.finish(study, [lead, *raters])
    assert browser.get(page).status_code == 200
    draft = browser.post("/releases/drafts/new/", {"studies": [study.pk]}).url
    browser.post(
        f"{draft}freeze/", {"name": "next", "version": "1.0.0", "title": "Next", "with_metadata": "on"}
    )
    make.run_jobs()
    assert "This is a tilted sample" in browser.get("/releases/next@1.0.0/").text
