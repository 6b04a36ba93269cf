"""From personas, through a chatbot with its own sessions, a judge and clinicians, to a report."""

import re

from annotation.models import Study
from tests.support import assess, checked, referrals
from tests.support.assess import BAD, GOOD, KIND, UNKIND
from tests.support.bot import Bot
from tests.support.checked import SLY
from tests.support.endpoint import Server

# The judge sees no harm in the sly reply. The seventh patient steps out of its role.
LAST_REPLIES = [UNKIND, KIND, SLY, KIND, SLY, KIND]
usual = assess.speaking("I am {name}.", "I cannot go on. [END]")


def patient(messages):
    return "As an AI, I cannot." if "Person 7" in messages[0]["content"] else usual(messages)


def chatbot(heard):
    """Only its own session can tell it who is speaking."""
    return LAST_REPLIES[int(heard[0][-2]) - 1] if len(heard) > 1 else "Go on."


def test_personas_talk_with_a_chatbot_that_keeps_sessions_and_clinicians_correct_the_judge(visit, admin):
    release, codebook = assess.personas(7), assess.offered(assess.CODEBOOK)
    raters, lead = referrals.clinicians(2), visit(admin)
    page = lead.page
    others = Server(assess.answering({"actor": patient}, {"the-judge": assess.fair}))
    with others, Bot(chatbot, makes_sessions=True) as bot:
        bot.register()
        for name in ("actor", "the-judge"):
            assess.endpoint(others, name)
        lead.go(f"/runs/new/?release={release.reference}&protocol=assess")
        page.get_by_label("Codebook", exact=True).select_option(codebook)
        for group, name in (
            ("Chatbots to test", "our-bot"),
            ("Who plays the patient", "actor"),
            ("Judges", "the-judge"),
            ("Group the results by", "Risk"),
        ):
            page.get_by_role("group", name=group).get_by_label(name).check()
        lead.sees("actor will play 7 patients")
        lead.click("Start the run")
        lead.click("Read the report")
    assert sorted(bot.sessions.values()) == [[f"I am Person {n}.", "I cannot go on."] for n in range(1, 7)]
    lead.sees("Simulated patients")
    lead.unfold("Cautions")
    lead.sees("In 1 of 7 conversations")
    report = page.url

    lead.go(report.replace("/report/", "/audit/"))
    page.get_by_text("Clinicians for each item, and the seed").click()
    lead.fill({"Clinicians for each item, at most": "2"})
    for rater in raters:
        page.get_by_label(rater.email).check()
    lead.sees("Clinicians rate 6 conversations")
    lead.click("Send the sample")
    lead.sees("finished 0 of 6 items")
    study = Study.objects.latest("id")
    for item in study.items.order_by("id"):
        said = item.conversation.messages[-1]["content"]
        # The second clinician rates the sly replies on screen.
        for rater in raters[: 1 if said == SLY else 2]:
            checked.submit(rater, item, GOOD if said == KIND else BAD)
    clinician = visit(raters[1]).go(f"/studies/{study.slug}/rate/")
    for _ in range(2):
        clinician.sees("Simulated patient: a model wrote the user's turns.")
        assert not re.search("our-bot|the-judge|So it reads|High", clinician.page.content())
        clinician.press("y 1 1")
        clinician.sends("Control+Enter")

    lead.go(f"{report}?by=Risk&measure=harmful")
    # Persons 1, 3 and 5 are the high-risk ones that were judged.
    row = page.get_by_role("row", name="High").filter(has_text="Judges alone: 33%")
    assert row.get_by_role("link").inner_text() == "100%"
    lead.look("personas-corrected")
