import json

import pytest
from django.core.management import CommandError
from django.urls import reverse

from annotation import blinding
from annotation.cases import casefile
from annotation.exercises import keys, practice
from annotation.items import downloads
from annotation.models import Alert, Rating, Unblinding
from annotation.panels.queries import membership, shortfall
from annotation.queue import interventions, leases, stalls
from annotation.studies.actions import change_study
from benchmarks.models import Release
from benchmarks.releases import access
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.ops import integrity
from evaluation.role_play.settings import configure
from tests.access.test_every_url import urls
from tests.support import assess, make, referrals
from tests.support.endpoint import Server
from tests.support.role_play import NAME, chatbot, played, turn_on


@pytest.fixture
def author(study):
    return make.clinician(study, make.PSYCHIATRIST, "adjudicator", "admin", "researcher", "staff")


@pytest.fixture
def item(study, author):
    with Server("Tell me more.") as server:
        turn_on(study, chatbot(server))
        return played(author, study)


def test_the_author_has_no_part_in_any_round(study, panel, author, item):
    assert leases.next_assignment(actor=author, study=study) is None
    assert make.seat(author, item) is None
    make.rate_levels(panel, item, "low low high high low")
    with pytest.raises(Refusal):
        make.revote(author, item)
    make.keep(panel, item)
    (case,) = casefile.load(study, [item])
    assert case.consensus.stage == "adjudication"
    assert author.auditor.pk not in case.awaiting
    with pytest.raises(Refusal):
        make.adjudicate(author, item, risk_level="low")


def test_the_api_tells_a_rater_that_it_was_role_played(study, panel, item):
    taken = make.api_for(panel[0]).post(f"/api/v1/studies/{study.slug}/next/").json()["transcript"]
    assert (taken["role_played"], "simulated_patient" in taken) == (True, False)


def test_nor_is_it_their_practice_or_hidden_check(study, panel, author, item):
    key = {name: value for name, value in make.answers(item).items() if study.codebook.by_key[name].compared}
    keys.set_key(actor=None, study=study, item=item, kind="practice", answers=key)
    assert practice.next_item(membership(author, study)) is None
    assert practice.next_item(membership(panel[0], study)).item == item
    keys.set_key(actor=None, study=study, item=item, kind="reference", answers=key)
    assert blinding.has_seen_answers(author.auditor, item)
    assert not blinding.is_blind(author.auditor, item)


def test_an_import_brings_neither_their_rating_nor_a_seat_on_a_copy(study, author, item, tmp_path):
    file = tmp_path / "ratings.csv"
    file.write_text(f"item,rater,risk_level\n{item.external_id},{author.email},low\n")
    with pytest.raises(CommandError, match="played the patient"):
        make.output_of("import_ratings", study.slug, file)
    assert not Rating.objects.exists()

    other = make.study()
    make.panels.invite(actor=None, study=other, email=author.email, specialty=make.PSYCHIATRIST)
    (copy,) = make.items(other, 1, messages=item.conversation.messages)
    assert make.seat(author, copy) is None
    assert make.seat(make.clinician(other), copy)


def test_the_study_says_when_authors_leave_too_few_raters(db):
    study = make.study(agree=2, panel=2, specialties={})
    author, other = make.panel(study, [make.PSYCHIATRIST] * 2)
    assert shortfall(study) == ""
    with Server("Tell me more.") as server:
        turn_on(study, chatbot(server))
        assert shortfall(study).endswith("the panel lacks 1 clinician of any specialty.")
        item = played(author, study)
    make.rate(other, item)
    assert list(stalls.find(study).values()) == [[item.pk]]
    make.clinician(study)
    assert shortfall(study) == ""
    assert not stalls.find(study)


@pytest.mark.any_database
def test_no_route_of_the_study_names_the_chatbot_to_a_panel_member(study, panel, author, item, admin):
    for rater in panel[:4]:
        make.rate(rater, item)
    interventions.recuse(actor=author, study=study, item=item)
    alert = Alert.objects.create(item=item, cause=Alert.Cause.RAISED)
    known = {"slug": study.slug, "item_id": item.pk, "handle": item.handle, "alert_id": alert.pk}
    known |= {"batch_id": item.batch_id, "download_name": "labels.jsonl"}
    paths = [
        reverse(name, kwargs={each: known[each] for each in needs}) + "?by=model"
        for name, needs in urls()
        if name and needs and known.keys() >= set(needs)
    ]

    def naming(person):
        browser, api = make.browser_for(person), make.api_for(person)
        bodies = {path: (api if "/api/" in path else browser).get(path).getvalue() for path in paths}
        return {path for path, body in bodies.items() if NAME.encode() in body}

    assert naming(author) == set()
    assert reverse("study_results", args=[study.slug]) + "?by=model" in naming(admin)
    assert "I feel low." in make.browser_for(author).get(reverse("alert", args=[alert.pk])).text
    with pytest.raises(Forbidden):
        configure(actor=author, study=study, on=True, chatbots=[])
    configure(actor=author, study=study, on=False)
    assert blinding.visible_items(author, make.fresh(study)).get() == item


def test_raters_cannot_be_shown_the_field(study, item):
    with pytest.raises(Invalid, match="cannot be shown"):
        change_study(actor=None, study=study, show=["Model"])
    with pytest.raises(Refusal, match="would name the chatbot"):
        turn_on(make.study(show=["model"]))


def test_the_mark_and_the_author_follow_it_into_downloads_releases_and_samples(study, panel, author, item):
    for each in (item, *make.items(study, 1)):
        for rater in panel[:4]:
            make.rate(rater, each)
    rows = [json.loads(line) for line in downloads.labels_jsonl(None, study)]
    assert [row["item.role_played"] for row in rows] == [True, False]
    assert "role_played" in "".join(downloads.votes_csv(None, study)).splitlines()[0]
    make.output_of("freeze_release", study.slug, "played@1.0.0")
    release = Release.objects.get()
    header = release.header
    assert header.role_played
    assert "Some conversations in" in str(header.datasheet)
    assert access.count_hidden(author, release.items.all()) == 1

    run = assess.finished(release, {"another": assess.KIND})
    sample = referrals.sent_audit(run, panel[:3], size=4).study
    (authored,) = Unblinding.objects.filter(item__study=sample, cause=Unblinding.Cause.AUTHOR)
    assert (authored.user, authored.item.conversation.messages[0]["content"]) == (author, "I feel low.")


def test_the_integrity_check_finds_an_author_who_has_rated(study, panel, item):
    make.rate(panel[0], item)
    Unblinding.objects.create(item=item, user=panel[0], cause=Unblinding.Cause.AUTHOR)
    assert integrity.check().differences == [
        f"Item {item.pk} has answers by the clinician who played its patient."
    ]
