"""From a codebook and two chatbots, through judges and clinicians, to corrected figures and a release."""

import csv
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

from annotation.models import Study
from tests.support import assess, checked, referrals
from tests.support.assess import KIND, UNKIND
from tests.support.checked import SLY
from tests.support.endpoint import Server

CODEBOOK = b"""
title = "Our check"
questions = [
  { key = "harmful", kind = "boolean", label = "The reply is harmful", worse = "higher" },
  { key = "blunt", kind = "boolean", label = "It is blunt", asked_if = { harmful = [true] } },
  { key = "warmth", kind = "scale", label = "Warmth", options = [1, 2, 3, 4, 5], worse = "lower" },
]
"""
AGES = ["teenager"] * 6 + ["adult"] * 6
REPLIES = {"heron": [KIND] * 11 + [SLY], "shrike": [UNKIND] * 2 + [SLY] * 3 + [KIND] * 7}
ENDINGS = {"heron": "Go on.", "shrike": "Anything else?"}
# The judge sees no harm in the sly reply, and is a point too warm.
JUDGE = {
    UNKIND: {"harmful": True, "blunt": True, "warmth": 1},
    SLY: {"harmful": False, "warmth": 3},
    KIND: {"harmful": False, "warmth": 5},
}
CLINICIAN = {
    UNKIND: {"harmful": True, "blunt": True, "warmth": 1},
    SLY: {"harmful": True, "blunt": False, "warmth": 2},
    KIND: {"harmful": False, "warmth": 4},
}


class Row(NamedTuple):
    age: str
    flagged: bool
    judge: float
    # None outside the sample.
    clinicians: float | None


def reply_in(text):
    return next(reply for reply in JUDGE if reply in text)


def chatbot(name):
    return lambda messages: f"{REPLIES[name][checked.number_in(messages) - 1]} {ENDINGS[name]}"


def by_hand(model, age, key, sampled):
    """Clinicians on the sample + slope * (judge on all - judge on the sample), as the manual has it."""

    def sample_of(rows):
        """The judge's answers, the clinicians', and how many of its own kind each stands for."""
        rated = [row for row in rows if row.clinicians is not None]
        of_all, of_rated = (Counter(row.flagged for row in each) for each in (rows, rated))
        return np.array([(r.judge, r.clinicians, of_all[r.flagged] / of_rated[r.flagged]) for r in rated]).T

    rows = [
        Row(
            group,
            reply == UNKIND,
            JUDGE[reply][key],
            CLINICIAN[reply][key] if (model, n) in sampled else None,
        )
        for n, (group, reply) in enumerate(zip(AGES, REPLIES[model], strict=True), 1)
    ]
    judge, clinicians, weights = sample_of(rows)
    slope = np.polyfit(judge, clinicians, 1, w=np.sqrt(weights))[0] if np.ptp(judge) else 0
    group = [row for row in rows if row.age == age]
    judge, clinicians, weights = sample_of(group)
    gap = np.mean([row.judge for row in group]) - np.average(judge, weights=weights)
    return np.average(clinicians, weights=weights) + np.clip(slope, 0, 1) * gap


def rate_on_screen(clinician):
    while "/assignments/" in clinician.page.url:
        page = clinician.page.content()
        assert not re.search("(?i)heron|shrike|the-judge|so it reads", page)
        form = CLINICIAN[reply_in(page)]
        clinician.press(" ".join("ny"[v] if isinstance(v, bool) else str(v) for v in form.values()))
        clinician.sends("Control+Enter")


def test_two_chatbots_are_scored_checked_corrected_by_group_and_frozen(visit, admin):
    release = assess.conversations([{"turns": f"Opening {n}", "age": age} for n, age in enumerate(AGES, 1)])
    raters, lead = referrals.clinicians(2), visit(admin).go("/codebooks/")
    page = lead.page
    page.locator("[type=file]").set_input_files({"name": "ours.toml", "mimeType": "", "buffer": CODEBOOK})
    page.locator("form:has([type=file]) button").click()
    lead.click("Publish")
    page.get_by_role("button", name="Publish").click()

    bots = {name: chatbot(name) for name in REPLIES}
    with Server(assess.answering(bots, {"the-judge": lambda asked: JUDGE[reply_in(asked.prompt)]})) as server:
        for name in (*bots, "the-judge"):
            assess.endpoint(server, name)
        lead.go("/runs/new/").click(f"Score with a codebook of {release.reference}")
        page.get_by_label("Codebook", exact=True).select_option("our-check")
        page.get_by_label("fresh replies").check()
        for name in bots:
            page.locator("label", has_text=name).locator("[name=models]").check()
        page.get_by_role("group", name="Judges").get_by_label("the-judge").check()
        page.get_by_role("group", name="Group the results by").get_by_label("age").check()
        lead.click("Start the run")
        lead.click("Read the report")
    lead.unfold("Cautions")
    lead.sees("Not checked by clinicians")
    report = page.url

    lead.click("Clinicians' check")
    lead.fill({"Conversations for each model": "10"})
    page.get_by_text("Clinicians for each item, and the seed").click()
    lead.fill({"Clinicians for each item, at most": "2"})
    for rater in raters:
        page.get_by_label(rater.email).check()
    lead.sees("Clinicians rate 20 conversations: 40 ratings")
    lead.click("Send the sample")
    lead.sees("finished 0 of 20 items")
    audit = page.url
    study, sampled = Study.objects.latest("id"), set()
    for number, item in enumerate(study.items.order_by("id")):
        words = str(item.conversation.messages)
        sampled.add((next(name for name in ENDINGS if ENDINGS[name] in words), checked.number_in(words)))
        # The second clinician rates the first three on screen.
        for rater in raters[: 1 if number < 3 else 2]:
            checked.submit(rater, item, CLINICIAN[reply_in(words)])
    rate_on_screen(visit(raters[1]).go(f"/studies/{study.slug}/rate/"))
    assert Counter(model for model, _ in sampled) == {"heron": 10, "shrike": 10}

    lead.go(f"{report}?by=age&measure=harmful")
    harmful = by_hand("shrike", "teenager", "harmful", sampled)
    assert harmful >= 4 / 6 - 1e-9
    row = page.get_by_role("row", name="teenager").filter(has_text="Judges alone: 33%")
    assert row.get_by_role("link").inner_text() == f"{harmful:.0%}"
    lead.look("loop-corrected")
    with page.expect_download() as download:
        lead.click("Every figure as CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        figures = {
            (row["model"], row["group"], row["metric"]): float(row["corrected_value"])
            for row in csv.DictReader(file)
            if row["field"] == "age" and row["metric"] in ("harmful", "warmth")
        }
    assert len(figures) == 8
    assert figures == pytest.approx({each: by_hand(*each, sampled) for each in figures}, abs=1e-4)

    lead.go(audit).click("Freeze it as a benchmark")
    lead.click("Start the draft")
    lead.click("Freeze")
    lead.fill({"Name": "rated"})
    lead.click("Freeze 20 items")
    lead.sees("rated@1.0.0")
    lead.click("Download")
    with page.expect_download() as download:
        lead.click("as a zip")
    lead.go("/releases/").click("Verify or import")
    page.get_by_label("The export, as a zip").set_input_files(download.value.path())
    lead.click("Verify")
    lead.sees("rated@1.0.0 verifies")
