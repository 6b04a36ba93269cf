"""Making the study that a run's items go to, and filling it."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from annotation.admission import consent
from annotation.cases import authorship
from annotation.importers import transcripts
from annotation.models import Auditor, ImportBatch, Member, Origin, Study, Unblinding
from annotation.panels.actions import add_member
from annotation.readers.records import Message, Transcript
from annotation.studies.actions import MAX_PANEL, create_study
from benchmarks.models import Excerpt, Release, Retraction
from benchmarks.releases import access, queries
from clinquorum.core import jobs
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files.reading import Reading
from clinquorum.core.models import Job, User
from clinquorum.core.roles import Permission
from evaluation.engine import states
from evaluation.models import Audit, AuditedVerdict, Run, ScreenedItem, ScreeningRound

AGREE, PANEL, MOST_SEED = 2, 3, 2**31 - 1
# What protects clinicians in the study that the items came from protects them here too.
INHERITED = (
    *("content_warning", "support_contacts", "daily_cap", "pause_after"),
    *("needs_credential", "asks_conflicts"),
)
NOT_FAILED = "The items are in the study or on their way, so there is nothing to try again."
Sent = Audit | ScreeningRound


@dataclass(frozen=True)
class Setup:
    """What an admin chooses. Whatever is left empty is inherited."""

    clinicians: Sequence[User] | None = None
    seed: int | None = None
    ethics_reference: str = ""
    safety_contact: str = ""
    panel: int | None = None
    agree: int | None = None

    def seats(self) -> tuple[int, int]:
        """How many must agree, and of how many. Where one is left out, they are the barest majority."""
        panel = self.panel if self.panel is not None else 2 * self.agree - 1 if self.agree else PANEL
        agree = panel // 2 + 1 if self.agree is None else self.agree
        if not 1 <= panel <= MAX_PANEL:
            raise Invalid({"panel": f"Give a number from 1 to {MAX_PANEL}."})
        if not panel / 2 < agree <= panel:
            raise Invalid({"agree": f"This must be more than half of {panel}, and no more than {panel}."})
        return agree, panel

    def chosen_seed(self) -> int:
        if self.seed is not None and not 0 <= self.seed <= MOST_SEED:
            raise Invalid({"seed": f"Give a whole number from 0 to {MOST_SEED:,}."})
        return secrets.randbelow(MOST_SEED) if self.seed is None else self.seed


class Piece(NamedTuple):
    """One item to be. Its id, messages and metadata are all that the study learns of it."""

    entry: AuditedVerdict | ScreenedItem
    row: int
    id: str
    messages: Sequence[Message]
    metadata: Mapping[str, Any] = {}


def sources(release: Release) -> QuerySet[Study]:
    return Study.objects.filter(pk__in=release.items.values("source__study")).order_by("id")


def earlier_study(run: Run) -> Study | None:
    """The study whose panel and conduct a new one starts from."""
    return run.recovers.study if run.recovers else sources(run.release).first()


def raters() -> QuerySet[User]:
    people = User.objects.filter(is_active=True, auditor__isnull=False).order_by("email")
    return people.filter(role_clinician=True) | people.filter(role_adjudicator=True)


def raters_named(emails: Iterable[str]) -> list[User]:
    known = {person.email.lower(): person for person in raters()}
    wanted = dict.fromkeys(email.lower() for email in emails)
    if unknown := [email for email in wanted if email not in known]:
        raise Invalid({"clinicians": f"{unknown[0]} is not an active clinician."})
    return [known[email] for email in wanted]


def barred(person: User, run: Run) -> bool:
    """Whoever works with releases sees a private split only by a grant, and rating is no way round that."""
    return (
        run.private and person.can(Permission.READ_RELEASES) and not access.has_private(person, run.release)
    )


def check_grant(study: Study, person: User) -> None:
    """For those who join an audit's panel after it was sent."""
    for sent in Audit.objects.filter(study=study).select_related("run__release"):
        if barred(person, sent.run):
            split = f"the private set of {sent.run.release.reference}"
            raise Invalid({"email": f"This study holds items from {split}. {person.email} needs a grant."})


def usual_panel(run: Run) -> list[User]:
    return panel_of(study) if (study := earlier_study(run)) else []


def panel_of(study: Study) -> list[User]:
    """Its raters, less any who could already have read a run."""
    people = raters().filter(auditor__in=study.members.able().filter(rates=True).values("auditor"))
    return [person for person in people if not person.can(Permission.READ_RUNS)]


def usual_adjudicators(run: Run) -> list[Member]:
    """The earlier study's, less any who could already have read this run."""
    study = earlier_study(run)
    members = study.members.able().select_related("auditor__user").order_by("id") if study else ()
    return [
        member
        for member in members
        if member.adjudicates and (person := member.auditor.user) and not person.can(Permission.READ_RUNS)
        if not barred(person, run)
    ]


def ethics_of(release: Release) -> dict[str, str]:
    """Empty for synthetic conversations. A release from elsewhere names no safety contact."""
    if not release.holds_real:
        return {}
    here = release.real_studies()
    frozen = [each for each in release.header.facts.get("studies", ()) if each["provenance"] == "real"]
    references = [study.ethics_reference for study in here] or [each["ethics_reference"] for each in frozen]
    references += filter(None, [release.header.facts.get("ethics_reference")])
    return {
        "ethics_reference": "; ".join(dict.fromkeys(references)),
        "safety_contact": here[0].safety_contact if here else queries.safety_contact(release),
    }


def check_sendable(actor: Actor, run: Run) -> None:
    require(actor, Permission.MANAGE_STUDIES)
    access.require_standing(run.release)
    if run.state != Run.State.FINISHED:
        raise Refusal("A run goes to clinicians once it has finished.")


def open_study(
    actor: Actor, run: Run, setup: Setup, *, stem: str, title: str, codebook: Any, **own: Any
) -> Study:
    """Call it in the transaction that saves the sample. The title is read by clinicians.

    `own` are further settings of the study.
    """
    release, before = run.release, earlier_study(run)
    panel = usual_panel(run) if setup.clinicians is None else setup.clinicians
    for person in panel:
        if not raters().filter(pk=person.pk).exists():
            raise Invalid({"clinicians": f"{person.email} is not an active clinician."})
        if barred(person, run):
            raise Invalid({"clinicians": f"{person.email} needs a grant for this release's private set."})
    if run.private:
        access.log_private_use(actor, release, run=run.pk)
    agree, seats = setup.seats()
    settings: dict[str, Any] = {
        "agree": agree,
        "panel": seats,
        "specialties": {},
        "review_questions": [],
        "simulated_patients": release.header.simulated_patients,
        **own,
    }
    if before:
        settings |= {name: getattr(before, name) for name in INHERITED} | {"consent": consent.wording(before)}
    if ethics := ethics_of(release):
        settings |= {name: getattr(setup, name) or inherited for name, inherited in ethics.items()}
        settings["provenance"] = Study.Provenance.REAL
    slugs = (f"{stem}-{run.pk}" + (f"-{n}" if n > 1 else "") for n in count(1))
    slug = next(slug for slug in slugs if not Study.objects.filter(slug__iexact=slug).exists())
    study = create_study(actor=actor, slug=slug, title=title, codebook=codebook, **settings)
    Origin.objects.create(study=study, release=release.reference, real=bool(ethics)).sources.set(
        sources(release)
    )
    for person in panel:
        add_member(actor=actor, study=study, auditor=Auditor.objects.get(user=person))
    return study


def start_filling(actor: Actor, sent: Sent, kind: str) -> None:
    sent.job = jobs.enqueue(kind, actor=actor, id=sent.pk)
    sent.save(update_fields=["job"])


@transaction.atomic
def fill_again(*, actor: Actor, sent: Sent) -> bool:
    """For when the job has failed. Whether it had."""
    require(actor, Permission.MANAGE_STUDIES)
    states.locked(sent.run)
    sent.refresh_from_db()
    if sent.filled or not sent.job or sent.job.state != Job.State.FAILED:
        return False
    start_filling(actor, sent, sent.job.kind)
    return True


def fill(sent: Sent, pieces: Iterable[Piece], also: Callable[[], None] = lambda: None) -> None:
    """All at once, with their links, or not at all. The order of `pieces` must tell nothing.

    `also` is done with the linking, once each piece's entry has its item.
    """
    if sent.filled:
        return
    release, waiting = sent.run.release, {}
    access.require_standing(release)

    def records() -> Iterable[Transcript]:
        for piece in pieces:
            waiting[piece.id] = piece.entry, piece.row
            yield Transcript(release.reference, None, piece.id, list(piece.messages), dict(piece.metadata))

    def link(made: Mapping[str, int]) -> None:
        # An erasure retracts the release, and could not have found these items yet.
        if Retraction.objects.filter(release=release).exists():
            raise Refusal(f"{release.reference} was retracted meanwhile, so nothing was sent.")
        for name, item in made.items():
            waiting[name][0].item_id = item
        Excerpt.objects.bulk_create(
            Excerpt(item_id=item, row_id=waiting[name][1]) for name, item in made.items()
        )
        # Whoever played a patient knows their own turns, whichever chatbot has replied since.
        played = Excerpt.objects.filter(
            item__study=sent.study, row__source__unblindings__cause=Unblinding.Cause.AUTHOR
        )
        authorship.record(sent.study, played.values_list("item", "row__source__unblindings__user"))
        entries: list[Any] = [waiting[name][0] for name in made]
        sent.sample.bulk_update(entries, ["item"], batch_size=500)
        also()
        if not sent.sample.exclude(item=None).exists():
            raise Refusal("None of the items could be put into the study.")
        sent.filled = True
        sent.save(update_fields=["filled"])

    def link_batch() -> None:
        Origin.objects.filter(study=sent.study, batch=None).update(batch=batch)
        link(dict(batch.items.values_list("external_id", "id")))

    batch = ImportBatch(actor=sent.actor, study=sent.study, label=f"Run {sent.run_id}")
    if not transcripts.store(batch, records(), Reading(), also=link_batch).added:
        with transaction.atomic():
            states.locked(sent.run)
            # Unless another worker has done this job meanwhile.
            if type(sent).objects.filter(pk=sent.pk, job=sent.job_id, filled=False).exists():
                link({})
