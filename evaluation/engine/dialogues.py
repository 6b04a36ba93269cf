"""Conversations between a simulated patient and a chatbot, whose length is not known beforehand.

A turn's row is made in the transaction that stores the turn before it. So a conversation that has not ended
has exactly one pending call, and any process can carry on from there. The chatbot's last call gets the empty
step, which is the one that judges are asked about.
"""

from collections.abc import Sequence
from functools import cached_property

from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum

from benchmarks.outside.personas import name_of
from clinquorum.core import writes
from evaluation.engine import claims
from evaluation.engine.attempts import Attempt
from evaluation.engine.questions import Questions
from evaluation.models import Call, Condition, Endpoint, Patient, Run
from evaluation.models.call import TESTED
from evaluation.outcomes import Outcome
from evaluation.protocols.assess import patient, talking
from evaluation.protocols.assess.options import Played


def cast(run: Run, endpoint: Endpoint) -> None:
    """Its temperature is left to the endpoint, since at 0 every repeat would open with the same words."""
    played = _played(run)
    Patient.objects.create(
        run=run,
        playing=True,
        endpoint=endpoint,
        model=endpoint.name,
        prompt=played.prompt,
        prompt_text=played.prompt_text,
        max_tokens=endpoint.max_tokens,
        repeats=1,
    )


class Openings:
    """Few conversations are open at once, or a run that reached its cap would have finished none."""

    def __init__(self, run: Run, questions: Questions) -> None:
        self.run, self.questions = run, questions
        self._cells = [(c.pk, repeat) for c in run.conditions.all() for repeat in range(1, c.repeats + 1)]
        speaking = {each.endpoint_id or 0 for each in questions.conditions.values() if not each.judging}
        places = Endpoint.objects.filter(pk__in=speaking).aggregate(places=Sum("concurrency"))["places"]
        self._most_open = min(places, 2 * run.concurrency) if run.concurrency else places

    @cached_property
    def _items(self) -> list[int]:
        return list(self.run.items().order_by("position").values_list("id", flat=True))

    def open_more(self) -> bool:
        """Item by item. Whether any was opened."""
        run, replies = self.run, _played(self.run).replies
        if run.laid_out >= run.planned_calls or self._room() <= 0:
            return False
        with transaction.atomic():
            fresh, _ = claims.lock(run.pk, None)
            total = len(self._items) * len(self._cells)
            first = total - (fresh.planned_calls - fresh.laid_out) // replies
            calls = []
            for number in range(first, min(first + self._room(), total)):
                item, cell = divmod(number, len(self._cells))
                partner, repeat = self._cells[cell]
                about = Call(run_id=run.pk, condition_id=partner, item_id=self._items[item], repeat=repeat)
                calls.append(patients_turn(self.questions, about, 1))
            writes.insert(calls)
            run.planned_calls, run.laid_out = fresh.planned_calls, fresh.laid_out + len(calls) * replies
            writes.update([run], ["laid_out"])
        return bool(calls)

    def _room(self) -> int:
        return self._most_open - self.run.calls.filter(subject=None, outcome=Outcome.PENDING).count()


def patients_turn(questions: Questions, chatbots: Call, number: int) -> Call:
    """Not saved. `chatbots` is any of the chatbot's calls in the conversation."""
    assert questions.patient
    call = next_call(chatbots, questions.patient, patient.step_of(chatbots.condition_id, number))
    call.partner_id = chatbots.condition_id
    return call


def read_turn(attempt: Attempt) -> None:
    """Once an attempt has been concluded, and before it is stored."""
    call = attempt.call
    call.to_judge = call.to_judge and not call.step
    if not call.partner_id or call.outcome in (Outcome.PENDING, Outcome.FAILED):
        return
    name = name_of(attempt.question.item.text["metadata"]) if attempt.question else ""
    turn = patient.read(attempt.response.reply.text, name)
    left = patient.REFUSED if call.outcome == Outcome.REFUSED else turn.left
    if left or not (turn.words or patient.number_of(call.step) > 1):
        left = left or patient.SILENT
        why = attempt.cause if call.outcome == Outcome.TRUNCATED else ""
        call.answer, attempt.cause = {"left": left}, f"{patient.LEFT[left]} {why}".strip()
    else:
        call.answer = {"ends": turn.ends, "empty": not turn.words}


def go_on(run: Run, questions: Questions, stored: Sequence[Attempt]) -> None:
    """Call it under the run's lock, with the attempts that have just been stored."""
    calls, ended_early, replies = [], False, _played(run).replies
    for attempt in stored:
        call = attempt.call
        if call.outcome == Outcome.PENDING or call.subject_id or not call.step:
            continue
        if not call.partner_id:
            cut_short = call.outcome == Outcome.TRUNCATED and attempt.response.reply.text
            if call.outcome in (Outcome.OK, Outcome.REFUSED) or cut_short:
                calls.append(patients_turn(questions, call, talking.turn_of(call.step) + 2))
            else:
                ended_early = True
            continue
        number, said = patient.number_of(call.step), call.answer or {}
        ended_early |= said.get("ends", True)
        if said.get("empty"):
            _close(questions, attempt, talking.step_of(number - 1))
        elif "ends" in said:
            step = "" if said["ends"] or number >= replies else talking.step_of(number)
            calls.append(
                next_call(call, questions.conditions[call.partner_id], step, talking.step_of(number - 1))
            )
    writes.insert(calls)
    if ended_early:
        recount(run)


def recount(run: Run) -> None:
    """Make the planned calls those made and the most still to come. Call it under the run's lock."""
    if "patient" in run.options:
        laid_out = run.calls.filter(TESTED).count() + _to_come(run, run.calls.all())
        planned = F("planned_calls") - F("laid_out") + laid_out
        Run.objects.filter(pk=run.pk).update(planned_calls=planned, laid_out=laid_out)
        run.refresh_from_db(fields=["planned_calls", "laid_out"])


def planned_for(run: Run, condition: Condition) -> int:
    own = run.calls.filter(Q(condition=condition) | Q(partner=condition), abandoned=False)
    unopened = run.items().count() * condition.repeats - begun(own)
    return own.filter(TESTED).count() + _to_come(run, own) + unopened * _played(run).replies


def begun(calls: QuerySet[Call]) -> int:
    """How many conversations these calls open."""
    return openings(calls).count()


def openings(calls: QuerySet[Call]) -> QuerySet[Call]:
    return calls.filter(step__endswith=":patient-1", abandoned=False)


def left_role(calls: QuerySet[Call]) -> QuerySet[Call]:
    """Of these, the patient's calls that set a conversation apart."""
    return calls.filter(partner__isnull=False, answer__has_key="left")


def _played(run: Run) -> Played:
    return Played(**run.options["patient"])


def _to_come(run: Run, calls: QuerySet[Call]) -> int:
    """The most replies that the open conversations have no rows for yet."""
    pending, replies = (
        calls.filter(subject=None, outcome=Outcome.PENDING).exclude(step=""),
        _played(run).replies,
    )
    return sum(
        replies - (patient.number_of(step) - 1 if partner else talking.turn_of(step) + 1)
        for step, partner in pending.values_list("step", "partner")
    )


def next_call(before: Call, speaker: Condition, step: str, after: str = "") -> Call:
    """Another of the same conversation. It is not saved."""
    return Call(
        run_id=before.run_id,
        condition_id=speaker.pk,
        endpoint_id=speaker.endpoint_id,
        item_id=before.item_id,
        repeat=before.repeat,
        restarts=before.restarts,
        step=step,
        after=after,
    )


def _close(questions: Questions, attempt: Attempt, step: str) -> None:
    """The patient has left without another word, so the reply before was the last."""
    assert attempt.question
    ended = attempt.call
    last = Call.objects.get(condition=ended.partner_id, item=ended.item_id, repeat=ended.repeat, step=step)
    last.step, last.to_judge = "", last.outcome in questions.graded_outcomes
    if last.answer is not None:
        last.answer = questions.kept(last.answer, attempt.question.item, last)
    last.save(update_fields=["step", "to_judge", "answer"])
