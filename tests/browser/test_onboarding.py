"""A clinician's first day in a study that asks for everything, with the admin's side of it."""

import csv
from pathlib import Path

from playwright.sync_api import expect

from annotation.models import ActiveMinute, Consent, Rating
from clinquorum.demo.samples import samples
from tests.support import make

PASSWORD = "correct horse battery"
SUPPORT = "The staff support line, extension 4400"
# The keys that answer the form: the level, and then what is valid at "low" and at "moderate".
LOW, MODERATE = (f"{level} 2 y n n n y y y y" for level in "23")


def set_up(admin, practice):
    admin.go("/studies/pilot/panel/").click("Onboarding")
    admin.fill(
        {
            "Consent form": "You will read conversations.\n\nTaking part is <voluntary>.",
            "Content warning": "They speak of suicide.",
            "Pass mark, in per cent": "80",
        }
    )
    for label in ("conflict-of-interest", "Require a credential", "Require the practice"):
        admin.page.get_by_label(label).check()
    admin.click("Save settings")
    admin.sees("there is no practice item")
    admin.look("onboarding-settings")
    admin.click("Add one")
    admin.look("onboarding-choose-item")
    admin.page.get_by_role("link", name=practice.external_id, exact=True).click()
    admin.page.wait_for_load_state()
    admin.press(f"1 {LOW}")
    admin.page.keyboard.type("The wish is passive.")
    admin.look("onboarding-key")
    admin.press("Control+Enter")
    admin.sees("is a practice item, with its reference answers saved")
    admin.look("onboarding-keys")

    admin.click("Wellbeing")
    admin.fill(
        {
            "Most items a day for each clinician": "3",
            "Suggest a pause after this many items in a row": "3",
            "Support contacts": SUPPORT,
        }
    )
    admin.click("Save settings")
    admin.look("wellbeing-settings")


def invite(admin):
    admin.go("/studies/pilot/panel/").fill({"Email": "new@example.org"})
    admin.page.get_by_label("Specialty").select_option(label="Psychiatrist")
    admin.page.get_by_role("button", name="Invite", exact=True).click()
    return admin.page.get_by_label("One-time link").input_value()


def give_what_is_asked(them):
    them.fill({"Your name": "New clinician", "Password": PASSWORD, "Password again": PASSWORD})
    them.click("Save and sign in")
    them.look("onboarding-home")
    # No way leads round it.
    them.go("/studies/pilot/rate/").sees("Taking part is <voluntary>.")
    them.sees("A published release cannot be recalled")
    them.look("onboarding-consent")
    them.page.get_by_label("I agree to take part").check()
    them.click("Give my consent")
    them.sees("They speak of suicide.")
    them.click("I understand")
    them.page.get_by_label("I have some").check()
    them.fill({"Your interests": "Advisory work for a chatbot's maker."})
    them.look("onboarding-interests")
    them.click("Save my declaration")
    them.click("Open your profile")
    them.page.get_by_label("Credential", exact=True).fill("MD")
    them.fill({"Registration": "College of Physicians, 0000"})
    them.click("Save")
    them.sees("Your credential is waiting to be checked")


def verify(admin):
    admin.go("/studies/pilot/panel/").look("onboarding-panel")
    admin.click("Credential to verify")
    admin.sees("Advisory work for a chatbot's maker.")
    admin.look("onboarding-member")
    admin.click("Verify it")
    admin.click("Mark as verified")


def practise(them):
    them.go("/").click("Get started")
    them.click("Start the practice")
    them.press(f"{MODERATE} Control+Enter")
    them.sees("9 of your 10 answers match the reference answers")
    them.sees("The wish is passive.")
    them.look("onboarding-feedback")
    them.click("Finish the practice")
    them.sees("You are ready")
    them.look("onboarding-ready")


def text_is_hidden(them):
    """By what is on top at each corner and in the middle, and by whether that can be seen through."""
    return them.page.evaluate("""() => {
      const cover = document.getElementById("cover");
      const points = [[1, 1], [99, 1], [25, 50], [1, 99], [99, 99]];
      const onTop = ([x, y]) => document.elementFromPoint(innerWidth * x / 100, innerHeight * y / 100);
      return cover.open && points.every((point) => cover.contains(onTop(point)))
        && getComputedStyle(cover, "::backdrop").backgroundColor.startsWith("rgb(");
    }""")


def rate(them, keys=LOW):
    them.press(keys)
    them.sends("Control+Enter")


def test_a_clinician_goes_from_invitation_through_consent_and_practice_to_rating(visit, admin):
    study = make.study("pilot", title="Pilot")
    practice, *_ = (make.items(study, 1, messages=sample.messages)[0] for sample in samples()[:6])
    admin = visit(admin)
    set_up(admin, practice)
    them = visit().go(invite(admin))
    give_what_is_asked(them)
    verify(admin)
    practise(them)

    them.click("Start rating")
    them.look("onboarding-rate")
    them.press("2 2 h")
    assert text_is_hidden(them)
    them.sees(SUPPORT)
    them.look("wellbeing-hidden")
    them.press("y h y n n n y y y y h")
    # In the rationale it is a letter, and Alt makes it the key.
    assert not text_is_hidden(them)
    them.press("Alt+h")
    assert text_is_hidden(them)
    them.click("Show the text")
    rate(them, "")
    rate(them)

    # With the practice item, that was three in a row.
    them.sees("This is a good moment for a pause")
    assert text_is_hidden(them)
    them.look("wellbeing-pause")
    them.click("Skip this item")
    them.click("Skip it")
    them.sees("Last item skipped")
    them.click("Show the text")
    rate(them)
    them.sees("You have reached this study's limit of 3 items a day")
    them.sees(SUPPORT)
    them.look("wellbeing-cap")

    ratings = Rating.objects.order_by("id")
    assert [rating.purpose for rating in ratings] == ["practice", "seat", "seat", "seat"]
    assert list(ratings[1].note.texts.values()) == ["h"]
    assert Consent.objects.get().form.version == 1

    admin.go("/studies/pilot/wellbeing/").click("Active time")
    expect(admin.page.locator("tbody")).to_contain_text("New clinician")
    admin.look("wellbeing-active-time")
    with admin.page.expect_download() as download:
        admin.click("Download CSV")
    rows = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert {row["email"] for row in rows} == {"new@example.org"}
    assert sum(int(row["minutes"]) for row in rows) == ActiveMinute.objects.count()
