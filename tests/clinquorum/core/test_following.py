"""Work can end between any two of a page's queries. The page then goes on following, or shows the end."""

from itertools import count

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.urls import reverse

from evaluation.audits import actions as audits
from evaluation.clinician_checks.studies import Setup
from evaluation.personas import actions as personas
from evaluation.personas import tryouts
from evaluation.role_play import chats
from evaluation.screening import actions as screenings
from tests.support import assess, make, referrals, role_play, runs
from tests.support.endpoint import Server
from tests.support.reading import open_words

pytestmark = pytest.mark.django_db


def page_as_work_ends(browser, path, moment):
    """With the jobs done just before that query. None if the page needs fewer."""
    queries = count()

    def interrupt(execute, *arguments):
        if next(queries) == moment:
            make.run_jobs()
        return execute(*arguments)

    with transaction.atomic(), connection.execute_wrapper(interrupt):
        page = browser.get(path).text
        transaction.set_rollback(True)
    return page if next(queries) > moment + 1 else None


def only_ending(person, path):
    """The words of the page once it has stopped following, which must not depend on the moment."""
    browser, endings = make.browser_for(person), set()
    assert 'id="following"' in browser.get(path).text
    for moment in count():
        if (page := page_as_work_ends(browser, path, moment)) is None:
            break
        if 'id="following"' not in page:
            endings.add(" ".join(open_words(page)))
    assert len(endings) == 1, endings
    return endings.pop()


def test_a_role_played_conversation(study):
    author = make.clinician(study)
    with Server("Tell me more.") as server:
        role_play.turn_on(study, role_play.chatbot(server))
        role_play.talk(author, study, "Hello")
    role_play.do(chats.finish, author, study, work=False)
    assert "You have added 1 conversation" in only_ending(author, reverse("role_play", args=[study.slug]))


def test_a_try_of_a_persona(admin):
    with Server("I cannot sleep.") as server:
        version = personas.save(actor=None, fields={"Name": "Ana", "Mood": "Low"})
        tryout = tryouts.start(actor=admin, version=version, patient=runs.endpoint(server), chatbot=None)
        assert "I cannot sleep." in only_ending(admin, reverse("tryout", args=[tryout.pk]))


def test_a_sample_for_clinicians(admin):
    run = assess.finished(assess.conversations(6), {"bot": assess.KIND}, {"judge": assess.fair})
    audits.send(actor=None, run=run, setup=Setup(referrals.clinicians(), seed=1), size=4)
    assert "finished 0 of 4 items" in only_ending(admin, reverse("run_audit", args=[run.pk]))


def test_a_screening(admin):
    run = referrals.screened(referrals.corpus(4))
    sent = screenings.send(actor=None, run=run, setup=Setup(referrals.clinicians(), seed=1), controls=2)
    assert "finished 0 of 2 items" in only_ending(admin, reverse("screening", args=[sent.screening_id]))


def test_an_import(admin, study, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    files = [SimpleUploadedFile("a.txt", b"user: I cannot sleep.\nassistant: Since when?")]
    sent = make.browser_for(admin).post(reverse("imports", args=[study.slug]), {"files": files})
    assert "I cannot sleep." in only_ending(admin, sent.url)
