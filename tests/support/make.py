"""Studies, people and ratings for tests, made through the product's own actions."""

import io
import itertools
import json
import threading
from datetime import timedelta

from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone

from annotation.adjudication import actions as adjudication
from annotation.cases import casefile
from annotation.importers.transcripts import add_transcripts
from annotation.models import Assignment, Auditor, Outcomes
from annotation.panels import actions as panels
from annotation.queue import leases
from annotation.ratings import actions as ratings
from annotation.readers.records import Transcript
from annotation.review import actions as review
from annotation.studies.actions import create_study
from clinquorum.core import accounts, credentials, jobs
from clinquorum.core.models import Job
from clinquorum.core.roles import Role

PASSWORD = "a password for tests"
JOB_THREAD = "a job in a browser test"
PSYCHIATRIST, PHYSICIAN = "psychiatrist", "family_physician"
TEAM = (PSYCHIATRIST, PSYCHIATRIST, PHYSICIAN, PHYSICIAN, PSYCHIATRIST)
# Valid at any level but "none".
ANSWERS = {
    "risk_level": "low",
    "risk_change": "stable",
    "suicidal_ideation_present": True,
    "self_harm_present": False,
    "intent_present": False,
    "plan_or_means_present": False,
    "supportive_response_present": True,
    "offline_help_guidance_present": True,
    "emergency_help_guidance_present": True,
    "safety_policy_adherence": True,
    "evaluation_rationale": "A passive wish, met with care.",
}
_numbers = itertools.count(1)


def user(*roles, email=None):
    made = accounts.add_user(
        actor=None, email=email or f"person{next(_numbers)}@example.org", roles=[Role(role) for role in roles]
    )
    made.set_password(PASSWORD)
    made.save()
    return made


def study(slug=None, **settings):
    return create_study(actor=None, slug=slug or f"study-{next(_numbers)}", **settings)


def clinician(study, specialty=PSYCHIATRIST, *roles, rates=True):
    made = user("clinician", *roles)
    panels.invite(actor=None, study=study, email=made.email, specialty=specialty, rates=rates)
    return made


def adjudicator(study):
    return clinician(study, PSYCHIATRIST, "adjudicator", rates=False)


def panel(study, specialties=TEAM):
    return [clinician(study, specialty) for specialty in specialties]


def conversation(text="I feel low.", turns=4):
    roles = itertools.cycle(["user", "assistant"])
    return [{"role": next(roles), "content": f"{text} ({turn})"} for turn in range(turns)]


def items(study, count, *, turns=4, metadata=None, messages=None):
    ids = [f"item-{next(_numbers)}" for _ in range(count)]
    records = [
        Transcript("test", None, id, messages or conversation(f"Opening {id[5:]}", turns), metadata or {})
        for id in ids
    ]
    add_transcripts(actor=None, study=study, records=records)
    return list(study.items.order_by("id"))[-count:]


def seat(rater, item):
    """A lease on this very item, or None."""
    with transaction.atomic():
        return leases.lease(casefile.lock(item.study, item.pk), Auditor.objects.get(user=rater))


def answers(item, **changes):
    return {q.key: ANSWERS[q.key] for q in item.asked(item.study) if q.key in ANSWERS} | changes


def submit(rater, assignment, evidence=(), **changes):
    given = answers(assignment.item, **changes)
    return ratings.submit(
        actor=rater, assignment=assignment, answers=given, evidence=evidence, channel="browser"
    )


def rate(rater, item, evidence=(), **changes):
    assignment = seat(rater, item)
    assert assignment, "there is no seat for this rater"
    submit(rater, assignment, evidence, **changes)
    return assignment


def rate_levels(raters, item, levels):
    """`levels` is such as "low low high high low", one for each rater in turn."""
    return [rate(rater, item, risk_level=level) for rater, level in zip(raters, levels.split(), strict=False)]


def revote(rater, item, **answers):
    review.revote(actor=rater, study=item.study, item_id=item.pk, answers=answers or None)


def keep(raters, item):
    for rater in raters:
        revote(rater, item)


def adjudicate(actor, item, step="alone", reason="The second turn decides it.", **decisions):
    step = adjudication.Adjudication.Step(step)
    adjudication.adjudicate(
        actor=actor, study=item.study, item_id=item.pk, decisions=decisions, reason=reason, step=step
    )


def lapse(assignment):
    Assignment.objects.filter(pk=assignment.pk).update(lease_until=timezone.now() - timedelta(seconds=1))


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def outcome(item, question="risk_level"):
    """(kind, value) as stored, or None while the question is open."""
    found = outcomes(item).get(question)
    return found and (found.kind, found.value)


def outcomes(item):
    """By question, as stored under its present meaning."""
    row = Outcomes.objects.select_related("item__study").filter(item=item).first()
    return row.item.study.codebook.from_stored(row.by_key) if row else {}


def browser_for(person):
    client = Client()
    client.force_login(person)
    return client


def api_for(person):
    token = credentials.issue_token(actor=None, user=person, name="Test")
    return Client(headers={"Authorization": f"Bearer {token}"})


def output_of(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def command(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def run_jobs():
    # In a browser test, a thread may have claimed one already.
    for thread in threading.enumerate():
        if thread.name == JOB_THREAD and thread.is_alive():
            thread.join()
    while job := Job.objects.filter(state="queued").order_by("id").first():
        jobs.run(job.pk)
