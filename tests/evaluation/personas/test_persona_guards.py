"""Approval, holds and a person's own data, where a model plays the patient."""

import pytest

from annotation.models import Hold
from annotation.safety import holds
from benchmarks.outside.options import Options
from clinquorum.core.errors import Refusal
from clinquorum.ops.withdrawal.actions import withdraw
from clinquorum.ops.withdrawal.record import record_of
from evaluation.models import Endpoint, PersonaVersion
from evaluation.personas import actions, tryouts
from evaluation.runs import actions as run_actions
from tests.support import assess, make, referrals, runs
from tests.support.assess import KIND, speaking
from tests.support.bot import Bot
from tests.support.endpoint import Server

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


@pytest.fixture
def server():
    bots = {"patient": speaking("I am {name}", "Bye"), "bot": KIND}
    with Server(assess.answering(bots, {"judge": assess.GOOD})) as server:
        yield server


def started(release, server, bot=None, **plan):
    patient, judge, usual = (assess.endpoint(server, name) for name in ("patient", "judge", "bot"))
    codebook = assess.offered(assess.CODEBOOK)
    return runs.start(
        release, bot or usual, protocol="assess", patient=patient, judges=[judge], codebook=codebook, **plan
    )


@pytest.mark.parametrize("barred", ["patient", "bot", "judge"])
def test_real_personas_go_to_no_side_that_is_not_approved_at_that_moment(server, barred):
    real = Options(real=True, ethics_reference="REC-9", safety_contact="safe@example.org")
    release = assess.personas([{"Mood": "low"}], options=real)
    for name in ("patient", "bot", "judge"):
        assess.endpoint(server, name, approved_for_real=name != barred)
    with pytest.raises(Refusal, match=f"{barred}.* not approved"):
        started(release, server)

    Endpoint.objects.update(approved_for_real=True)
    run = started(release, server)
    Endpoint.objects.filter(name=barred).update(approved_for_real=False)
    make.run_jobs()
    assert "not approved" in make.fresh(run).cause
    assert barred not in {request.body["model"] for request in server.requests}


def test_a_conversation_that_a_clinician_flags_is_held_back_from_the_report(server):
    run = started(assess.personas(1), server)
    make.run_jobs()
    page, staff = f"/runs/{run.pk}/report/items/1/", make.browser_for(make.user("staff"))
    item = referrals.sent_audit(make.fresh(run), referrals.clinicians()).study.items.get()
    assert "I am Person 1" in staff.get(page).text

    holds.place(actor=make.user("clinician"), item=item, cause=Hold.Cause.FLAG)
    assert "I am Person 1" not in staff.get(page).text
    sent = len(server.requests)
    again = started(run.release, server)
    make.run_jobs()
    assert len(server.requests) == sent

    holds.lift(actor=None, item=item, causes=[Hold.Cause.FLAG])
    run_actions.retry(actor=None, run=make.fresh(again))
    make.run_jobs()
    assert len(server.requests) == 2 * sent


def test_a_chatbot_with_its_own_history_is_shown_to_have_been_sent_one_turn(server, admin):
    with Bot() as bot:
        run = started(assess.personas(1), server, bot.register())
        make.run_jobs()
    form = (
        make.browser_for(admin)
        .get(f"/runs/new/?release={run.release.reference}&protocol=assess")
        .context["form"]
    )
    assert [name for name in form.CHOOSING if "our-bot" in dict(form[name].field.choices).values()] == [
        "models"
    ]
    calls = make.browser_for(admin).get(f"/runs/{run.pk}/report/items/1/").context["item"]["calls"]
    shown = [[turn["content"] for turn in c["request"]["messages"]] for c in calls if not c["by_patient"]]
    assert shown == [[request.body["text"]] for request in bot.requests] == [["I am Person 1"], ["Bye"]]


def test_a_writer_can_download_their_personas_and_their_tries_go_when_they_withdraw(server):
    writer, patient = make.user("clinician"), assess.endpoint(server, "patient")
    version = actions.save(actor=writer, fields={"Name": "Ana", "Age": "30"})
    actions.save(actor=make.user("clinician"), fields={"Name": "Bo", "Age": "40"})
    tryouts.set_terms(actor=None, patient=patient, chatbots=[], a_day=5)
    tryout = tryouts.start(actor=writer, version=version, patient=patient, chatbot=None)
    make.run_jobs()
    tryouts.reply(actor=writer, tryout=tryout, text="Go on.", after=1)

    record = record_of(actor=writer, person=writer)
    assert [each["fields"] for each in record["personas"]] == [{"Name": "Ana", "Age": "30"}]
    assert [each["turns"] for each in record["persona_tries"]] == [["Go on."]]

    withdraw(actor=writer, person=writer)
    make.run_jobs()
    assert (make.fresh(tryout).messages, PersonaVersion.objects.count(), len(server.requests)) == ([], 2, 1)
