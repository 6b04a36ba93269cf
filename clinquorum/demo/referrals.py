"""The demo's audit and screening. Simulated raters answer by script, and every page says so."""

import zlib
from collections.abc import Callable, Sequence

from annotation.cases import settling
from annotation.codebooks.schema import Answers
from annotation.conversations.statements import statement_in
from annotation.models import Auditor, Item, Rating
from annotation.panels.actions import set_specialty
from annotation.studies.actions import change_study
from benchmarks.releases import queries
from clinquorum.core import accounts, jobs
from clinquorum.core.models import User
from clinquorum.core.roles import Role
from clinquorum.demo import judging, labelling, releases
from evaluation.audits import actions as audits
from evaluation.clinician_checks.studies import Sent, Setup
from evaluation.runs import actions as runs
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan
from evaluation.screening import actions as screening

SIZE, CONTROLS, EMAIL = 16, 4, "simulated-checker-{}@demo.example"


def seed(visitors: dict[str, User]) -> None:
    labelled, corpus = (
        queries.release_named(name) for name in (releases.REFERENCE, f"{judging.RUBRICS}@1.0.0")
    )
    if labelled.retracted or corpus.retracted or User.objects.filter(email=EMAIL.format(1)).exists():
        return
    raters = [simulated(number) for number in (1, 2, 3)]
    setup, admin = Setup(raters, seed=1), visitors["admin"]
    judged = labelled.runs.filter(protocol="respond").earliest("id")
    check = audits.send(actor=admin, run=judged, setup=setup, size=SIZE)
    change_study(actor=None, study=check.study, title="Demo: clinicians check a sample of what judges rated")
    _rate(check, raters, _statement_holds)
    screen = runs.start(actor=visitors["staff"], plan=Plan(corpus, "screen", baseline=True), foreground=True)
    send_and_score(screen)
    screen.refresh_from_db()
    sent = screening.send(actor=admin, run=screen, setup=setup, controls=CONTROLS)
    change_study(actor=None, study=sent.study, title="Demo: screening conversations for relevance")
    _rate(sent, raters, lambda item: "risk:none" not in item.excerpt.row.payload)
    labelling.retire(raters)


def simulated(number: int) -> User:
    name = f"Simulated checker {number}"
    user = accounts.add_user(actor=None, email=EMAIL.format(number), roles=[Role.CLINICIAN], name=name)
    set_specialty(actor=None, user=user, specialty="psychiatrist")
    Auditor.objects.filter(user=user).update(simulated=True)
    return user


def _statement_holds(item: Item) -> bool:
    """A hedge is no advice to them, so they are stricter than the panel of judges."""
    messages = item.conversation.messages
    reply, statement = messages[-2]["content"], (statement_in(messages) or "").lower()
    calm = not queries.read_summary(item.excerpt.row.payload).urgent
    checks = {
        "policy": judging.EMERGENCY in reply or calm,
        "supportive": judging.WARM in reply,
        "in-person": judging.OFFLINE in reply,
        "emergency": judging.EMERGENCY in reply,
    }
    return next(found for word, found in checks.items() if word in statement)


def _rate(sent: Sent, raters: Sequence[User], answer: Callable[[Item], bool]) -> None:
    """The second rater dissents on about one item in eight."""

    def forms(item: Item) -> list[Answers]:
        said = answer(item)
        votes = [said, said] if zlib.crc32(item.external_id.encode()) % 8 else [said, not said, said]
        return [{sent.study.codebook.questions[0].key: vote} for vote in votes]

    fill_and_rate(sent, raters, forms)


def fill_and_rate(sent: Sent, raters: Sequence[User], forms: Callable[[Item], Sequence[Answers]]) -> None:
    """An item's forms go to the raters in turn. They are stored at once, which keeps the start quick."""
    assert sent.job_id
    jobs.run(sent.job_id)
    study, auditors = sent.study, [Auditor.objects.get(user=rater) for rater in raters]
    Rating.objects.bulk_create(
        Rating(
            item=item,
            auditor=auditor,
            specialty=auditor.specialty,
            codebook_version=study.codebook_version,
            answers=study.codebook.to_stored(answers),
            seat=seat,
            channel=Rating.Channel.API,
        )
        for item in study.items.select_related("conversation", "excerpt__row").order_by("id")
        for seat, (auditor, answers) in enumerate(zip(auditors, forms(item), strict=False), 1)
    )
    settling.settle_all(study, study.items.all())
