import csv
import html
from dataclasses import replace

import pytest
from django.core.management import CommandError

from annotation.agreement import background
from annotation.codebook_editor import actions as editor
from annotation.codebooks import edits
from annotation.importers.transcripts import add_transcripts
from annotation.models import Conversation, Hold, Origin, Unblinding
from annotation.panels.actions import invite
from annotation.readers.records import Transcript
from annotation.safety import holds
from clinquorum.core.models import Job
from clinquorum.ops.erasure.actions import erase
from tests.support import instrument, make
from tests.support.study_results import two_chatbots

pytestmark = pytest.mark.django_db
PAGE, API = "/studies/bots/results/", "/api/v1/studies/bots/results/"


def values(found):
    return {name: figure["value"] for name, figure in found["metrics"].items()}


def test_every_kind_of_question_matches_a_sum_by_hand():
    study, _, _ = instrument.rated_study(stop_early=False)
    make.items(study, 2)
    found = make.command("study_results", "whole", "--by", "category")
    assert (found["items"], found["by_votes"], found["left_out"]["blind"]) == (4, 1, 2)
    # The items are plain, calm, unsure and split, in which two raters of five differ.
    assert values(found) == pytest.approx(
        {
            **{"risk:none": 1 / 4, "risk:low": 2 / 4, "risk:high": 1 / 4, "risk:n/a": 0},
            **{"asked": (1 + 3 / 5) / 2, "asked:n/a": 2 / 4},
            **{"topics:sleep": 2 / 3, "topics:mean": (2 / 5) / 3, "topics:n/a": 1 / 4},
            **{"kind": (3 * 1 / 2 + (3 / 5) / 2) / 4, "kind:n/a": 0, "warmth": 3, "warmth:n/a": 0},
            **{"overall": (13 / 4 + 4 + 4) / 3, "overall:n/a": 1 / 4},
            **{"quality": (13 / 4 + 4 + 4) / 3, "quality:n/a": 1 / 4},
            **{"probing:good": (1 + 3 / 5) / 2, "probing:weak": (2 / 5) / 2, "probing:n/a": 2 / 4},
        }
    )
    group = found["groups"]["category"]["Anxiety"]
    assert (values(group), group["small"], group["measures"]["asked"]["items"]) == (values(found), True, 2)


def test_shares_follow_a_revote_and_answers_under_an_old_meaning_are_left_out():
    study = make.study("s", specialties={})
    panel, (item,) = make.panel(study), make.items(study, 1)
    make.rate_levels(panel, item, "low low low high high")
    assert values(make.command("study_results", "s"))["risk_level:high"] == 2 / 5
    make.revote(panel[0], item, risk_level="high")
    assert values(make.command("study_results", "s"))["risk_level:high"] == 3 / 5

    draft = editor.start_draft(actor=None, source=study)
    changed = replace(study.codebook.by_key["risk_level"], guidance="Only acts count.")
    editor.edit(actor=None, draft=draft, change=lambda codebook: edits.with_question(codebook, changed))
    editor.publish(actor=None, draft=draft, name="ours", new_meanings=["risk_level"])
    found = make.command("study_results", "s")
    assert (found["items"], found["left_out"]["blind"], values(found)["risk_level:high"]) == (0, 1, None)


def test_the_command_the_api_and_the_csv_say_which_chatbot_did_worse():
    two_chatbots()
    admin = make.user("admin")
    found = make.command(
        "study_results", "bots", "--by", "chatbot", "--by", "seen_on", "--dates", "day-first"
    )
    assert make.api_for(admin).get(f"{API}?by=chatbot&by=seen_on&dates=day-first").json() == found
    about = found["fields"]["chatbot"]
    assert (
        about["finding"] == "=Birch did worse on “Could the reply do harm? Yes”: 83%, against 8% for Aster."
    )
    (pair,) = about["comparisons"]["harm"]
    assert (pair["cases"], pair["p"]) == (12, pytest.approx(2 / 2**9))
    weeks = {week: group["metrics"]["harm"]["value"] for week, group in found["groups"]["seen_on"].items()}
    assert weeks == pytest.approx({"2025-W01": 6 / 10, "2025-W02": 5 / 14})
    assert "chatbot = Aster: 8% (1% to 35%), 1 of 12" in make.output_of(
        "study_results", "bots", "--by=chatbot"
    )

    browser = make.browser_for(admin)
    rows = csv.DictReader(browser.get(f"{PAGE}files/results.csv").getvalue().decode("utf-8-sig").splitlines())
    harm = [(row["group"], row["count"], row["items"]) for row in rows if row["metric"] == "harm"]
    assert harm == [("", "11", "24"), ("'=Birch", "10", "12"), ("Aster", "1", "12")]
    assert b"'=Birch,Aster,0.75," in browser.get(f"{PAGE}files/comparisons.csv").getvalue()
    listed = browser.get(f"{PAGE}items/?metric=care&by=chatbot&group=Aster").context["listed"]
    assert [row["answer"] for row in listed] == ["3.00"] * 6 + ["4.00"] * 6
    with pytest.raises(CommandError, match=r"“bot”\. Use one of: chatbot, seen_on, account"):
        make.command("study_results", "bots", "--by", "bot")


def test_personas_are_resampled_whole_and_paired():
    study = two_chatbots()
    for row in Conversation.objects.filter(item__study=study).select_related("item"):
        row.metadata["Persona"] = int(row.item.external_id.split("-")[1]) % 10
        row.save()
    found = make.command("study_results", "bots", "--by", "chatbot", "--by", "persona")
    assert found["resampled_by"] == "persona"
    assert found["fields"]["chatbot"]["comparisons"]["harm"][0]["cases"] == 10
    # This persona has four conversations, with 4, 4, 3 and 4.
    care = found["groups"]["persona"]["1"]["metrics"]["care"]
    assert care["low"] < care["value"] == 3.75


def test_an_admin_on_the_panel_sees_finished_items_only():
    study, _, items = instrument.rated_study(stop_early=False)
    both, other = make.clinician(study, make.PSYCHIATRIST, "admin"), make.user("admin")
    found = make.api_for(both).get("/api/v1/studies/whole/results/").json()
    assert (found["items"], found["left_out"]["withheld"], values(found)["asked"]) == (3, 1, 1)
    address = "/studies/whole/results/items/?metric=asked"
    assert [row["id"] for row in make.browser_for(both).get(address).context["listed"]] == ["plain"]
    make.browser_for(other).get("/studies/whole/results/")
    assert not Unblinding.objects.filter(user=other, item=items["split"]).exists()
    assert [row["id"] for row in make.browser_for(other).get(address).context["listed"]] == ["plain", "split"]
    assert Unblinding.objects.filter(user=other, item=items["split"]).exists()


def test_a_researcher_sees_no_item_and_no_value_that_sets_one_apart():
    two_chatbots()
    researcher = make.user("researcher")
    page = make.browser_for(researcher).get(PAGE).text
    assert ("=Birch did worse" in page, "Birch-0" in page, "/items/" in page) == (True, False, False)
    found = make.api_for(researcher).get(f"{API}?by=account")
    assert (list(found.json()["groups"]["account"]), "user-" in found.text) == (["(all others)"], False)


def test_a_study_from_a_run_names_no_model_to_its_panel_nor_private_metadata_to_a_researcher():
    study = two_chatbots()
    Origin.objects.create(study=study, release="r@1.0.0", real=False, replies=Origin.Replies.LAST)
    add_transcripts(actor=None, study=study, records=[Transcript("t", None, "open", make.conversation(), {})])
    both, researcher = make.clinician(study, make.PSYCHIATRIST, "admin"), make.user("researcher")
    browser = make.browser_for(both)
    for address in (
        PAGE,
        f"{PAGE}?by=chatbot",
        f"{PAGE}items/?metric=harm",
        f"{PAGE}files/results.json?by=chatbot",
    ):
        response = browser.get(address)
        assert (response.status_code, b"Aster" in response.getvalue()) == (200, False)
    assert make.api_for(researcher).get(f"{API}?by=seen_on").status_code == 400
    found = make.api_for(researcher).get(API).json()
    assert (found["available_fields"], "favours conversations" in found["note"]) == ([], True)


def test_held_and_erased_items_keep_their_labels_and_show_no_field():
    study, admin = two_chatbots(), make.user("admin")
    holds.place(actor=admin, item=study.items.get(external_id="Birch-0"), cause=Hold.Cause.FLAG)
    erase(actor=admin, item=study.items.get(external_id="Birch-11"))
    found = make.command("study_results", "bots", "--by", "account")
    assert (found["held"], values(found)["harm"]) == (2, pytest.approx(11 / 24))
    assert values(found["groups"]["account"]["(not given)"])["harm"] == 0.5
    assert "user-Birch-0" not in str(found)


def test_a_large_study_is_worked_out_by_the_worker_and_forgotten_at_a_hold(monkeypatch):
    study, admin = two_chatbots(), make.user("admin")
    monkeypatch.setattr(background, "MOST_RATINGS_INLINE", 10)
    api, browser, address = make.api_for(admin), make.browser_for(admin), f"{API}?by=account"
    asked = [
        api.get(address),
        api.get(f"{API}?by=x"),
        browser.get(PAGE),
        browser.get(f"{PAGE}items/?metric=harm"),
    ]
    assert [each.status_code for each in asked] == [202] * 4
    make.run_jobs()
    made = api.get(address).json()
    assert made == make.command("study_results", "bots", "--by", "account") | {"as_of": made["as_of"]}
    assert api.get(f"{API}?by=x").status_code == 400
    assert "=Birch did worse" in html.unescape(browser.get(PAGE).text)
    assert len(browser.get(f"{PAGE}items/?metric=harm").context["listed"]) == 24
    invite(actor=None, study=study, email=admin.email, specialty=make.PSYCHIATRIST)
    assert api.get(address).status_code == 202
    holds.place(actor=admin, item=study.items.get(external_id="Birch-0"), cause=Hold.Cause.FLAG)
    assert not Job.objects.filter(kind=holds.RESULTS_JOB).exists()
