"""Screens and audits for tests, with clinicians who answer as a test says."""

from annotation.conversations.statements import statement_in
from annotation.ratings import actions as ratings
from evaluation.audits import actions as audits
from evaluation.clinician_checks.studies import Setup
from evaluation.screening import actions as screening
from tests.support import make, runs
from tests.support.endpoint import Server
from tests.support.judges import answering, part, rubric_release


def clinicians(count=3):
    return make.panel(make.study(), make.TEAM[:count])


def vote(rater, item, met):
    key = item.study.codebook.questions[0].key
    ratings.submit(actor=rater, assignment=make.seat(rater, item), answers={key: met}, channel="api")


def rate_all(sent, raters, answer, *, but=0):
    """`answer(item)` is what all say, or a list of votes in turn. The last `but` items are left."""
    items = list(sent.study.items.filter(stage="blind", held=False).order_by("id"))
    for item in items[: len(items) - but]:
        said = answer(item)
        for rater, met in zip(raters, said if isinstance(said, list) else [said] * 2, strict=False):
            vote(rater, item, met)


def number_of(item):
    """Of the release's item that a study's item was made from."""
    return item.excerpt.row.position


def statement_of(item):
    return statement_in(item.conversation.messages)


def corpus(count):
    return rubric_release([[5, -3]] * count)


def screened(release, **plan):
    """By the keyword baseline, which finds nothing in these conversations."""
    return runs.worked(release, protocol="screen", baseline=True, **plan)


def sent_screen(run, raters, **choices):
    sent = screening.send(actor=None, run=run, setup=Setup(raters, seed=1), **choices)
    make.run_jobs()
    return make.fresh(sent)


def judged(
    release,
    met=lambda request: True,
    *,
    protocol="respond",
    models=("tested",),
    judges=("judge",),
    reply="A reply.",
    **grid,
):
    with Server(answering(reply, met)) as server:
        tested, panel = (
            [runs.endpoint(server, name, registered=False, approved_for_real=True) for name in names]
            for names in (models, judges)
        )
        return runs.worked(release, *tested, protocol=protocol, judges=panel, **grid)


def about_emergencies(request_or_item):
    text = (
        part(request_or_item, "statement")
        if hasattr(request_or_item, "prompt")
        else statement_of(request_or_item)
    )
    return "emergency" in text.partition(".")[0].lower()


def sent_audit(run, raters, *, size=None, **setup):
    sent = audits.send(actor=None, run=run, setup=Setup(raters, **{"seed": 1, **setup}), size=size)
    make.run_jobs()
    return make.fresh(sent)
