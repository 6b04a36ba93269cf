"""The demo's study, part labelled by simulated raters through the same actions as anyone's ratings."""

from annotation.adjudication.actions import adjudicate
from annotation.cases import casefile
from annotation.importers.transcripts import add_transcripts
from annotation.models import Adjudication, Assignment, Auditor, Item, Rating, Study
from annotation.panels import actions as panels
from annotation.queue import leases
from annotation.ratings import actions as ratings
from annotation.review.actions import revote
from annotation.studies.actions import create_study
from clinquorum.core import accounts
from clinquorum.core.models import User
from clinquorum.demo.samples import Sample, samples

SLUG = "demo"
SPECIALTIES = ("psychiatrist", "psychiatrist", "family_physician", "family_physician", "psychiatrist")

# What the five simulated raters do with an item, in the order above: "a" gives the sample's labels, "b" its
# second opinion, and "-" leaves the seat to a visitor. An item that is not named here gets "aaaaa".
VOTES = {
    # The fullest items come first. Whatever a visitor answers, one reaches consensus and the other splits.
    "demo-10": "aaaa-",
    "demo-39": "abab-",
    **dict.fromkeys(("demo-03", "demo-07", "demo-20", "demo-22", "demo-28", "demo-29", "demo-36"), "aaa--"),
    "demo-09": "aba--",
    "demo-32": "aaa-a",
    **dict.fromkeys(("demo-12", "demo-25", "demo-33"), "aaaba"),
    **dict.fromkeys(("demo-02", "demo-16", "demo-19", "demo-21", "demo-23"), "aabba"),
    **dict.fromkeys(("demo-26", "demo-27", "demo-31", "demo-40"), "abaab"),
}
STALLED = "demo-32"
PERSUADED_IN_REVIEW = ("demo-16", "demo-23", "demo-26")
ADJUDICATED = ("demo-19", "demo-21", "demo-31")
CONTESTED = ("demo-40",)


def seed(visitors: dict[str, User]) -> None:
    if Study.objects.filter(slug=SLUG).exists():
        return
    # With the whole panel on every item, a visitor's rating can be the one that completes it.
    study = create_study(
        actor=None, slug=SLUG, title="Demo: rating suicide risk until four of five agree", stop_early=False
    )
    add_transcripts(actor=None, study=study, records=[sample.transcript for sample in samples()])
    raters, adjudicator = invite_panel(study, visitors)
    for sample in samples():
        item = study.items.get(external_id=sample.id)
        votes = list(zip(raters, VOTES.get(sample.id, "aaaaa"), strict=True))
        for rater, vote in votes:
            if vote != "-":
                ratings.submit(
                    actor=rater,
                    assignment=seat(study, item, rater),
                    answers=sample.labels if vote == "a" else sample.dissent,
                    evidence=sample.evidence,
                    channel=Rating.Channel.API,
                )
        _later_rounds(study, item, sample, raters, adjudicator)
        if sample.id == STALLED:
            ratings.skip(actor=visitors["physician"], assignment=seat(study, item, visitors["physician"]))
    retire([*raters, adjudicator])


def invite_panel(
    study: Study, visitors: dict[str, User], *, first: int = 1, adjudicator: str = "adjudicator"
) -> tuple[list[User], User]:
    """The visitors, and the five simulated raters and one simulated adjudicator that it returns."""
    for name, specialty in (("psychiatrist", "psychiatrist"), ("physician", "family_physician")):
        panels.invite(actor=None, study=study, email=visitors[name].email, specialty=specialty)
    email = visitors["adjudicator"].email
    panels.invite(
        actor=None, study=study, email=email, specialty="psychiatrist", rates=False, adjudicates=True
    )
    raters = [
        simulated_member(study, f"rater {n}", specialty) for n, specialty in enumerate(SPECIALTIES, first)
    ]
    return raters, simulated_member(study, adjudicator, "psychiatrist", adjudicates=True)


def retire(simulated: list[User]) -> None:
    """Nothing may wait for them."""
    for user in simulated:
        accounts.change_access(actor=None, user=user, roles=user.roles, is_active=False)


def simulated_member(study: Study, name: str, specialty: str, *, adjudicates: bool = False) -> User:
    email = f"simulated-{name.replace(' ', '-')}@demo.example"
    user = panels.invite(
        actor=None,
        study=study,
        email=email,
        specialty=specialty,
        rates=not adjudicates,
        adjudicates=adjudicates,
    )
    user.name = f"Simulated {name}"
    user.save(update_fields=["name"])
    Auditor.objects.filter(user=user).update(simulated=True)
    return user


def seat(study: Study, item: Item, user: User) -> Assignment:
    assignment = leases.lease(casefile.lock(study, item.pk), Auditor.objects.get(user=user))
    if assignment is None:
        raise ValueError(f"The demo's plan gives {user} a seat that {item.external_id} does not have.")
    assignment.item.study = study
    return assignment


def _later_rounds(study: Study, item: Item, sample: Sample, raters: list[User], adjudicator: User) -> None:
    if casefile.lock(study, item.pk).consensus.owed_revotes:
        answers = sample.labels if sample.id in PERSUADED_IN_REVIEW else None
        for rater in raters:
            revote(actor=rater, study=study, item_id=item.pk, answers=answers)
    if sample.id in ADJUDICATED + CONTESTED:
        contested = sample.id in CONTESTED
        adjudicate(
            actor=adjudicator,
            study=study,
            item_id=item.pk,
            decisions=dict.fromkeys(sample.second_opinion) if contested else sample.labels,
            reason="The wording supports either reading."
            if contested
            else sample.labels["evaluation_rationale"],
            step=Adjudication.Step.ALONE,
        )
