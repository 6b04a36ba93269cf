"""A short conversation with a written persona, held in the background."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from clinquorum.core import audit, jobs
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.models import Job, User
from clinquorum.core.roles import Permission
from evaluation.endpoints import tokens
from evaluation.endpoints.replies import Reply, ReplyKind
from evaluation.engine import single
from evaluation.models import Endpoint, PersonaVersion, Tryout, TryoutTerms
from evaluation.personas import queries
from evaluation.personas.actions import LONGEST
from evaluation.prompts import kinds
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess import patient as playing
from evaluation.protocols.filling import placeholders_in

JOB = "try_persona"
# Of each side. Enough for a patient who holds back at first.
TURNS = 6
LONGEST_REPLY = 4000
ENDED, FULL = "The patient ended the conversation.", f"A try stops after {TURNS} turns each."
WITHDRAWN = "This model is no longer open to you for trying personas."


@transaction.atomic
def set_terms(*, actor: Actor, patient: Endpoint | None, chatbots: Sequence[Endpoint], a_day: int) -> None:
    require(actor, Permission.MANAGE_ENDPOINTS)
    if patient and patient.keeps_history:
        raise Invalid({"patient": f"{patient.name} takes no instructions, so it cannot play a patient."})
    terms, _ = TryoutTerms.objects.update_or_create(pk=1, defaults={"patient": patient, "a_day": a_day})
    terms.chatbots.set(chatbots)
    opened = [each.pk for each in (patient, *chatbots) if each]
    audit.record(actor, "tryouts.terms_set", terms, endpoints=opened, a_day=a_day)


def dearest(patient: Endpoint, chatbot: Endpoint | None) -> list[tuple[Endpoint, float]]:
    """Roughly what each side would cost with the longest persona, and every turn at its limit."""
    turn = patient.max_tokens + (chatbot.max_tokens if chatbot else tokens.usual(LONGEST_REPLY))
    history = turn * TURNS * (TURNS - 1) / 2
    sent = [
        (patient, history + TURNS * tokens.usual(LONGEST)),
        (chatbot, history + TURNS * patient.max_tokens),
    ]
    return [(side, side.cost(size, TURNS * side.max_tokens)) for side, size in sent if side]


@transaction.atomic
def start(
    *, actor: User, version: PersonaVersion, patient: Endpoint, chatbot: Endpoint | None, prompt: str = ""
) -> Tryout:
    """Without a chatbot, the writer answers."""
    offer = _locked_offer(actor)
    if not _allows(offer, patient, chatbot):
        raise Refusal(WITHDRAWN)
    if offer.left == 0:
        raise Refusal("You have used your tries for the past 24 hours. An admin can allow more.")
    reference, _ = prompts.resolve_patient(prompt)
    if why := playing.objection(prompts.text_of(kinds.PATIENT, reference), dict(version.fields)):
        raise Refusal(f"The prompt {reference} does not suit this persona. {why}")
    tryout = Tryout.objects.create(
        version=version, actor=actor, patient=patient, chatbot=chatbot, prompt=reference
    )
    audit.record(actor, "persona.tried", tryout, endpoints=[each.pk for each in (patient, chatbot) if each])
    return _go_on(tryout)


@transaction.atomic
def reply(*, actor: User, tryout: Tryout, text: str, after: int) -> None:
    """`after` is how many turns the writer's page showed."""
    _locked_offer(actor)
    tryout = Tryout.objects.select_for_update().get(pk=tryout.pk)
    if tryout.actor != actor:
        raise Forbidden("Only the person who started this can go on with it.")
    if not awaits_writer(tryout) or len(tryout.messages) != after:
        raise Refusal("Nothing was sent, because the conversation has moved on since you opened the page.")
    tryout.messages.append({"role": "assistant", "content": text})
    _go_on(tryout)


def awaits_writer(tryout: Tryout) -> bool:
    return not (tryout.chatbot or tryout.ending) and len(tryout.messages) % 2 == 1


def run(job: Job) -> None:
    """Each turn is stored as it comes, so another worker can carry on."""
    # Once its persona is deleted this matches nothing, so a reply still in flight is dropped.
    row = Tryout.objects.filter(pk=job.arguments["tryout"], version__isnull=False)
    session: Any = None
    while (tryout := row.filter(ending="").first()) and not awaits_writer(tryout):
        jobs.report_progress(job, len(tryout.messages))
        chatbot = tryout.chatbot
        if not (tryout.actor.is_active and _allows(queries.offer(tryout.actor), tryout.patient, chatbot)):
            row.update(ending=WITHDRAWN)
        elif chatbot and chatbot.described and job.attempt > 1:
            # Its session may have heard a turn that was not stored.
            row.update(ending="The server was interrupted. Try it again.")
        elif len(tryout.messages) >= 2 * TURNS:
            row.update(ending=FULL)
        else:
            if chatbot and session is None and not chatbot.makes_session:
                session = str(uuid.uuid4())
            session = _exchange(job, tryout, row, session)


def _exchange(job: Job, tryout: Tryout, row: QuerySet[Tryout], session: Any) -> Any:
    """The patient's turn if it is due, and then the chatbot's. Gives the chatbot's session."""
    assert tryout.version
    said, ends = tryout.messages, False

    def store(**changes: Any) -> int:
        jobs.report_progress(job, len(said))
        return row.update(messages=said, **changes)

    try:
        if len(said) % 2 == 0:
            who, (_, template) = "The patient's model", prompts.resolve_patient(tryout.prompt)
            fields, names = (
                tryout.version.filled,
                placeholders_in(prompts.text_of(kinds.PATIENT, tryout.prompt)),
            )
            # In the order in which a release holds them.
            asked = playing.request(template, dict(sorted(fields.items())), said, names)
            turn = _turn(_ask(tryout, "patient", asked, str(uuid.uuid4())), tryout.version.name)
            said += [{"role": "user", "content": turn.words}] * bool(turn.words)
            ends = turn.ends
            over = ends and not (turn.words and tryout.chatbot)
            ending = playing.LEFT[turn.left] if turn.left else ENDED * over
            if not store(ending=ending) or ending:
                return session
        if tryout.chatbot:
            who = "The chatbot"
            answer = _ask(tryout, "chatbot", said, session)
            said.append(
                {"role": "assistant", "content": answer.text * (answer.kind is not ReplyKind.REFUSED)}
            )
            store(ending=ENDED * ends)
            return answer.session if session is None else session
    except single.Unanswered as fault:
        store(ending=f"{who} did not answer.", cause=str(fault))
    return session


def _turn(answer: Reply, name: str) -> playing.Turn:
    refused = answer.kind is ReplyKind.REFUSED
    return playing.Turn(left=playing.REFUSED) if refused else playing.read(answer.text, name)


def _ask(tryout: Tryout, side: str, messages: Any, session: Any) -> Reply:
    def charge(cost: float) -> None:
        Tryout.objects.filter(pk=tryout.pk).update(**{f"{side}_cost": F(f"{side}_cost") + cost})

    answer = single.ask(getattr(tryout, side), messages, session=session, on_cost=charge)
    if answer.kind is ReplyKind.TRUNCATED:
        raise single.Unanswered(answer.cause or "Its reply was cut off at the token limit.")
    return answer


def _locked_offer(actor: User) -> queries.Offer:
    """The lock keeps two tabs from each taking the last try."""
    require(actor, Permission.WRITE_PERSONAS)
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    if Tryout.objects.filter(actor=actor, job__state__in=jobs.UNFINISHED).exists():
        raise Refusal("Your last try is still under way. Wait for it to end.")
    return queries.offer(actor)


def _allows(offer: queries.Offer, patient: Endpoint, chatbot: Endpoint | None) -> bool:
    return patient in offer.patients and (chatbot is None or chatbot in offer.chatbots)


def _go_on(tryout: Tryout) -> Tryout:
    tryout.job = jobs.enqueue(JOB, actor=tryout.actor, tryout=tryout.pk)
    tryout.save(update_fields=["job", "messages"])
    return tryout
