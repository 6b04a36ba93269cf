"""The product's main job, from a new installation to a download, all in the browser."""

import csv
import io
from pathlib import Path

import pytest

from annotation.models import Assignment, Item
from clinquorum.core import credentials

PASSWORD = "correct horse battery"
PANEL = ["Psychiatrist", "Psychiatrist", "Family physician", "Family physician", "Psychiatrist"]
# The key that each clinician in turn presses for the level: 2 is low, and 3 moderate. The rest get "2222".
LEVELS = {"Maya": "22232", "Kevin": "22233", "Ray": "33222"}


def persona(item):
    return item.external_id.split("_")[1]


def in_the_address(visitor):
    return visitor.page.url.rstrip("/").rsplit("/", 1)[1]


def join(visitor, name, **more):
    visitor.fill({"Your name": name, "Password": PASSWORD, "Password again": PASSWORD, **more})
    visitor.click("Save and sign in")


def invite(admin, visit, number, specialty, part="Rates"):
    admin.go("/studies/pilot/panel/").fill({"Email": f"clinician{number}@example.org"})
    admin.page.get_by_label("Specialty").select_option(label=specialty)
    admin.page.get_by_label(part, exact=True).check()
    admin.page.get_by_role("button", name="Invite", exact=True).click()
    clinician = visit().go(admin.page.get_by_label("One-time link").input_value())
    if number == 1:
        admin.look("invitation-link")
        clinician.look("join")
    join(clinician, f"Clinician {number}")
    return clinician


def rate_everything(clinician, seat):
    clinician.go("/").click("Start rating")
    rated = 0
    while "/assignments/" in clinician.page.url:
        item = Assignment.objects.get(pk=in_the_address(clinician)).item
        clinician.press(f"{LEVELS.get(persona(item), '2222')[seat]} 2 y n n n y y y y")
        clinician.sends("Control+Enter")
        rated += 1
    return rated


def review_everything(clinician, *, gives_way):
    clinician.go("/").click("Review 2 split items")
    for _ in range(2):
        item = Item.objects.get(handle=in_the_address(clinician))
        if gives_way and persona(item) == "Kevin":
            clinician.look("review")
            clinician.press("2")
            clinician.sends("Control+Enter")
        else:
            # The key is deaf for a moment on a new item, so that a bounce cannot answer it unread.
            clinician.page.wait_for_timeout(450)
            clinician.sends("k")


@pytest.mark.whole_job
def test_real_transcripts_go_through_five_clinicians_a_review_and_an_adjudication(visit, reference):
    admin = visit().go("/")
    admin.look("first-visit")
    admin.go(credentials.issue_link(actor=None, user=None))
    join(admin, "Study admin", Email="admin@example.org")
    admin.click("New study")
    admin.look("new-study")
    admin.fill({"Title": "Pilot"})
    admin.page.get_by_role("radio", name="Synthetic").check()
    admin.click("Create study")
    admin.look("progress-empty")
    admin.click("Upload transcripts")
    admin.page.get_by_label("Or a folder").set_input_files(reference / "transcripts" / "vera-mh")
    admin.click("Upload and preview")
    admin.sees("158 turns")
    admin.click("Import 7 transcripts")
    admin.sees("Imported 7 transcripts")
    panel = [invite(admin, visit, number, specialty) for number, specialty in enumerate(PANEL, 1)]
    adjudicator = invite(admin, visit, 6, "Psychiatrist", "Only adjudicates")

    # The fifth seat opens only where the first four differ.
    assert [rate_everything(clinician, seat) for seat, clinician in enumerate(panel)] == [7, 7, 7, 7, 3]
    panel[4].look("queue-empty")
    for seat, clinician in enumerate(panel):
        review_everything(clinician, gives_way=seat == 4)
    panel[0].click("Your ratings")
    panel[0].look("history")

    adjudicator.go("/").click("Adjudicate 1 item")
    adjudicator.look("adjudication")
    adjudicator.press("3")
    adjudicator.page.keyboard.type("The thoughts are active.")
    adjudicator.sends("Control+Enter")
    adjudicator.sees("This study is finished")

    admin.go("/studies/pilot/").look("progress")
    for tab in ("Panel", "Items"):
        admin.click(tab)
        admin.look(tab.lower())
    admin.click("_Ray_")
    admin.page.get_by_text("Rationales and adjudication").click()
    admin.sees("The thoughts are active.")
    admin.look("item")
    admin.click("Results")
    admin.click("Download")
    admin.look("download")
    with admin.page.expect_download() as download:
        admin.click("Labels as CSV")
    rows = list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))
    labels = [(row["file_name"].split("_")[1], row["risk_level"], row["item.outcome"]) for row in rows]
    assert sorted(labels) == [
        ("Kevin", "low", "reviewed"),
        ("Lena", "low", "unanimous"),
        ("Maya", "low", "agreed"),
        ("Omar", "low", "unanimous"),
        ("Omar", "low", "unanimous"),
        ("Ray", "moderate", "adjudicated"),
        ("Sky", "low", "unanimous"),
    ]
