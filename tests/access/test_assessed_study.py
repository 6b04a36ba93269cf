"""Every URL, for clinicians who check an `assess` run: none tells them a model or a judge's answer."""

import itertools
import re

import pytest
from django.urls import NoReverseMatch, reverse

from annotation import blinding
from annotation.cases import casefile
from annotation.consensus.terms import Stage
from annotation.exercises import keys, practice
from annotation.models import Alert, Member, Study
from annotation.queue import interventions
from annotation.safety import actions as safety
from annotation.safety import emails
from annotation.wellbeing import reminders
from benchmarks.drafts import actions as drafts
from benchmarks.releases import queries
from clinquorum.core import credentials
from clinquorum.core.models import Job
from evaluation.models import Condition, Endpoint
from evaluation.reports.downloads import NAMES as REPORTS
from tests.access.test_every_url import ROUTES, urls, visit
from tests.support import assess, make, referrals
from tests.support import assessed_study as assessed
from tests.support.assessed_study import HERON, JUDGES_WORDS, SOURCE_MODEL, WREN

SECRETS = re.compile(f"{HERON}|{WREN}|{JUDGES_WORDS}|{SOURCE_MODEL}")
# What a name could be tied to: a conversation's words, or a figure.
EVIDENCE = re.compile(rf"Opening \d|{assess.KIND}|{assess.UNKIND}|\"(value|metrics|groups)\": ?[\d{{]")
# Whoever sets up runs knows which endpoints there are. These may name them, with nothing of their work.
SETTING_UP = (
    "endpoints",
    "endpoint",
    "api_endpoints",
    "api_endpoint",
    "new_run",
    "judges_add",
    "tryout_terms",
)
# These also answer htmx, with a part of a page.
FRAGMENTS = ("rate", "assignment", "review", "adjudication", "release_draft_filters", "run", "run_audit")
# Searches and filters, which could tell by what they match. None repeats a secret.
QUERIES = {
    "items": ["q=Opening", "state=done"],
    "api_items": ["q=Opening", "state=done"],
    "release_items": ["q=Opening", "metadata=topic:sleep"],
    "api_release_items": ["metadata=topic:sleep"],
    "release_download": ["file=data/public.csv"],
    "release_draft_filters": ["facet=metadata:model"],
    "release_compare": ["with=next@1.0.0"],
}
FILES = {
    "download": ["labels.csv", "labels.jsonl", "votes.csv"],
    "agreement_download": ["agreement.csv", "agreement.json"],
    "study_results_download": ["results.csv", "comparisons.csv", "results.json"],
    "api_study_file": ["labels.jsonl", "votes.csv", "agreement.json", "results.json"],
    "report_download": REPORTS,
    "api_report_file": REPORTS,
}


def build():
    """The study has an item at each stage, and has been frozen and assessed again while they wait."""
    source, raters = assessed.source(4), referrals.clinicians()
    everything = make.clinician(make.study(), make.PSYCHIATRIST, "admin", "staff", "researcher")
    run = assessed.run_on(source, by=["vendor"])
    study = referrals.sent_audit(run, [*raters, everything], size=50, panel=4, agree=3).study
    Study.objects.filter(pk=study.pk).update(safety_contact=everything.email, email_reminders=True)
    people = {"clinician": raters[0], "adjudicator": assessed.add_adjudicator(study), "all": everything}
    # In pairs, and a hold reaches both replies to a conversation.
    done, in_review, to_settle, blind, key, _, held, _ = study.items.order_by("excerpt__row", "id")
    for rater in raters:
        assessed.rate(rater, done, True)
    for item in (in_review, to_settle):
        for rater, harmful in zip([*raters, everything], (True, True, False, False), strict=True):
            assessed.rate(rater, item, harmful)
    make.keep([*raters, everything], to_settle)
    seats = [make.seat(person, blind) for person in (raters[0], everything)]
    for person in (raters[0], everything):
        blinding.open_round(person.auditor, casefile.load(study, [make.fresh(in_review)])[0], Stage.REVIEW)
    admin = make.user("admin")
    safety.raise_danger(actor=admin, item=held)
    keys.set_key(
        actor=None, study=study, item=key, kind="practice", answers={"harmful": True, "warm": {"3": True}}
    )
    seats += map(
        practice.next_item, Member.objects.filter(study=study, auditor__user__in=[raters[0], everything])
    )
    draft = drafts.create_draft(actor=admin, studies=[study])
    make.command("freeze_release", study.slug, "next@1.0.0", "--splits", "keep")
    later = assessed.run_on(queries.release_named("next@1.0.0"), {}, codebook="", by=["model"])
    return people | {"another admin": admin}, {
        "slug": [study.slug],
        "item_id": [item.pk for item in (done, in_review, blind, key)],
        "key": [done.pk, in_review.pk, "harmful"],
        "handle": [item.handle for item in (in_review, to_settle, held)],
        "assignment_id": [seat.pk for seat in seats],
        "alert_id": [Alert.objects.get().pk],
        "batch_id": [study.imports.get().pk],
        "member_id": [study.members.get(auditor__user=everything).pk],
        "auditor_id": [everything.auditor.pk],
        "user_id": [everything.pk],
        "run_id": [run.pk, later.pk],
        "condition_id": [Condition.objects.filter(run=each).order_by("id")[0].pk for each in (run, later)],
        "position": [1, 2],
        "reference": [source.reference, "next@1.0.0"],
        "protocol": ["assess"],
        "draft_id": [draft.pk],
        "job_id": list(Job.objects.order_by("id").values_list("id", flat=True)),
        "endpoint_id": [Endpoint.objects.get(name=WREN).pk],
        "model": [WREN],
    }


def paths(name, parameters, arguments):
    """An argument that names nothing of the study or its runs gets a value that leads nowhere."""
    known = arguments | {"name": FILES.get(name, ["none"])}
    asked = ["", *QUERIES.get(name, ()), *["by=model"] * ("results" in name)]
    for values in itertools.product(*(known.get(each, [0]) for each in parameters)):
        try:
            path = reverse(name, kwargs=dict(zip(parameters, values, strict=True)))
        except NoReverseMatch:
            continue
        yield from (f"{path}?{query}" for query in asked)


@pytest.mark.django_db
@pytest.mark.any_database
def test_no_route_or_email_gives_a_clinician_the_model_or_the_judges_answer(settings, mailoutbox):
    people, arguments = build()
    keys_of = {
        who: (
            make.browser_for(person).session.session_key,
            credentials.issue_token(actor=None, user=person, name="Walk"),
        )
        for who, person in people.items()
    }
    parameters, faults, read = dict(urls()), [], dict.fromkeys(people, "")

    def get(who, name, path):
        body = visit(*keys_of[who], "POST" if name == "api_next" else "GET", path)[1]
        if name in FRAGMENTS:
            body += visit(*keys_of[who], "GET", path, {"HX-Request": "true"})[1]
        if name == "own_data":
            copy = make.browser_for(people[who]).post(path, {"download": ""})
            assert copy["Content-Disposition"].startswith("attachment")
            body += copy.getvalue().decode()
        read[who] += body
        return body

    for route in ROUTES:
        every = list(paths(route.name, parameters[route.name], arguments))
        assert every, route.name
        for who in ("clinician", "adjudicator", "all"):
            # The other walk shows that the door is shut to the rest, whatever the arguments.
            may = who == "all" or route.allowed & {"clinician", "adjudicator"}
            for path in every if may else every[:1]:
                body = get(who, route.name, path)
                # A name that they typed themselves may come back.
                found = set(SECRETS.findall(body)) - set(SECRETS.findall(path))
                if SECRETS.search(path) and EVIDENCE.search(body):
                    found.add("a figure")
                if who == "all" and route.name in SETTING_UP and not EVIDENCE.search(body):
                    found -= {HERON, WREN}
                if found:
                    faults.append(f"{path} showed {sorted(found)} to {who}")
        if route.name in ("item", "report_item"):
            get("another admin", route.name, every[0])
    assert not faults, "\n".join(faults)
    # The walk reached the conversations, and the search can find what it looks for.
    assert [who for who, text in read.items() if "Only the last reply is rated" not in text] == []
    assert set(SECRETS.findall(read["another admin"])) == {HERON, WREN, JUDGES_WORDS, SOURCE_MODEL}

    settings.MAIL_ENABLED, settings.PUBLIC_URL = True, "https://panel.example.org"
    emails.send_due()
    reminders.send_reminders()
    assert {message.subject.partition(":")[0] for message in mailoutbox} == {
        "Someone may be in danger",
        "Work is waiting",
    }
    assert not any(SECRETS.search(message.message().as_string()) for message in mailoutbox)

    # Once nothing is left for them, it all opens.
    study, everything = Study.objects.get(slug=arguments["slug"][0]), people["all"]
    for item in study.items.published().exclude(stage=Stage.DONE):
        interventions.recuse(actor=everything, study=study, item=item)
    page = reverse("report_item", args=[arguments["run_id"][0], 1])
    assert set(SECRETS.findall(get("all", "report_item", page))) >= {HERON, WREN, JUDGES_WORDS}
