"""What each call asks, and what its reply answers. This is all that the engine knows of protocols."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from annotation.readers.records import Message
from benchmarks.content.canonical import sha256
from benchmarks.content.header import PERSONAS
from benchmarks.models import ReleaseItem
from evaluation import protocols
from evaluation.endpoints import tokens
from evaluation.endpoints.replies import Reply, ReplyKind, interpret
from evaluation.engine.policies import ERASED
from evaluation.models import Call, Condition, Exchange, Judge, Patient, Run, SentMessages
from evaluation.models.call import TESTED
from evaluation.outcomes import Outcome
from evaluation.protocols.assess import patient, talking
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Grading, Opened, Protocol, Shown, Unparsed

REMEMBERED = 256

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    item: Opened
    messages: Sequence[Message]
    size: int
    stored: SentMessages
    # The JSON schema of its answer, for a model that is held to one.
    schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class ToGrade:
    item_id: int
    step: str
    conversation: Sequence[Message]
    # Without any thinking, and empty for a refusal.
    text: str
    answer: Any = None


def protocol_of(run: Run) -> Protocol:
    return protocols.named(run.protocol).of(run.release.header, run.options)


def graded_outcomes(protocol: Protocol) -> list[Outcome]:
    """How a tested model's call must end to go to the judges."""
    if not protocol.judged:
        return []
    return [Outcome.OK, Outcome.REFUSED] if protocol.grades_refusals else [Outcome.OK]


def replies_to_grade(run: Run) -> QuerySet[Call]:
    protocol = protocol_of(run)
    replies = run.calls.filter(TESTED, outcome__in=graded_outcomes(protocol), exchange__erased=False)
    return replies.filter(step="") if isinstance(protocol, Assess) else replies


def opened(protocol: Protocol, item_id: int) -> Opened | None:
    """None once the item's text has been erased."""
    payload, text = ReleaseItem.objects.values_list("payload", "text__content").get(pk=item_id)
    words = json.loads(text or "{}")
    # A persona has fields, and no turns.
    whole = words.get("messages") or (protocol.header.kind == PERSONAS and words.get("metadata"))
    return protocol.open(json.loads(payload), words) if whole else None


def history_of(call: Call, *, past_silence: bool = False) -> list[Message] | None:
    """The request and the reply of the step that a call follows, less any thinking. None without a reply.

    A refusal, or a reply cut short, is what its user would have read, so the conversation goes on from it.
    With `past_silence` it also goes on from an empty reply, which is left out since many endpoints take none.
    """
    earlier = Exchange.objects.filter(call__in=_same_repeat(call).filter(step=call.after))
    for sent, status, body, outcome in earlier.values_list(
        "messages__content", "status", "body", "call__outcome"
    ):
        if sent and status and outcome != Outcome.FAILED and (reply := interpret(status, body).text):
            return [*json.loads(sent), {"role": "assistant", "content": reply}]
        if sent and past_silence and outcome in (Outcome.OK, Outcome.REFUSED):
            return list(json.loads(sent))
    return None


def _same_repeat(call: Call) -> QuerySet[Call]:
    return Call.objects.filter(
        condition=call.condition_id, item=call.item_id, repeat=call.repeat, abandoned=False
    )


class Questions:
    def __init__(self, run: Run) -> None:
        self.protocol = protocol_of(run)
        self.conditions: dict[int, Condition] = {each.pk: each for each in run.conditions.all()}
        self.judges = list(Judge.objects.filter(run=run))
        self.conditions.update((judge.pk, judge) for judge in self.judges)
        self.patient = Patient.objects.filter(run=run).first() if "patient" in run.options else None
        self.conditions.update({self.patient.pk: self.patient} if self.patient else {})
        self.graded_outcomes = graded_outcomes(self.protocol) if self.judges else []
        # Calls are laid out item by item, so a short memory serves every model and repeat.
        self.opened = lru_cache(REMEMBERED)(lambda item_id: opened(self.protocol, item_id))
        self._ask = lru_cache(REMEMBERED)(self._build)
        # By reply, a place for the first request to a judge about it.
        self._first_asked = lru_cache(REMEMBERED)(lambda call_id: list[SentMessages]())
        self.reply_to_grade = lru_cache(REMEMBERED)(self._to_grade)

    def of(self, call: Call) -> Question | None:
        """None where the item has been erased, or the conversation has broken off."""
        if call.subject_id:
            return self._for_judge(call)
        if self.patient:
            return self._for_patient(call) if call.partner_id else self._for_chatbot(call)
        condition = self.conditions[call.condition_id]
        asked = (call.item_id, condition.prompt_text, call.step)
        if condition.json_schema and (plain := self._ask(*asked)):
            return replace(plain, schema=self.protocol.answer_schema(condition.prompt_text, plain.item.shown))
        if not call.after:
            return self._ask(*asked)
        history = history_of(call, past_silence=self.protocol.grades_refusals)
        return self._build(*asked, history) if history else None

    def statements(self, item_id: int, step: str) -> Mapping[str, str]:
        item = self.opened(item_id)
        return self.protocol.statements(item, step) if item else {}

    def grading(self, call_id: int) -> Grading | None:
        """A tested model's call as judges get it. None once its item has been erased."""
        if (reply := self.reply_to_grade(call_id)) is None or (item := self.opened(reply.item_id)) is None:
            return None
        return Grading(item, reply.step, reply.conversation, reply.text, reply.answer)

    def kept(self, answer: Any, item: Opened, call: Call) -> Any:
        """What is stored for a tested model's reply. For a refusal, `answer` is None."""
        if call.subject_id or call.partner_id or not self.protocol.grades_refusals:
            return answer
        replied = [Outcome.OK, Outcome.REFUSED, Outcome.TRUNCATED]
        earlier = _same_repeat(call).filter(pk__lt=call.pk, outcome__in=replied)
        steps = dict(earlier.values_list("step", "answer")) if call.after else {}
        # A call that was copied from another run comes without the steps before it.
        if call.after and call.answer and not _same_repeat(call).filter(step=call.after).exists():
            return call.answer
        return self.protocol.kept(answer, item, call.step, steps)

    def read(self, reply: Reply, item: Opened, call: Call) -> tuple[Outcome, Any, str]:
        """The outcome, the answer, and the reason for there being none."""
        assert reply.kind is ReplyKind.TEXT
        try:
            if call.subject_id:
                return Outcome.OK, self._read_judge(reply.text, call, call.subject_id), ""
            answer = self.protocol.read_step(reply.text, reply.thinking, item, call.step)
            return Outcome.OK, self.kept(answer, item, call), ""
        except Unparsed as unparsed:
            return Outcome.UNPARSED, None, str(unparsed) if reply.text else "The reply is empty."
        except Exception:
            # The reply is paid for, so it is kept, and can be read again once the fault is mended.
            logger.exception("A reply could not be read.")
            return Outcome.UNPARSED, None, "Something went wrong in reading the reply."

    def _build(
        self, item_id: int, template: str, step: str, history: Sequence[Message] = ()
    ) -> Question | None:
        if (item := self.opened(item_id)) is None:
            return None
        return _question(item_id, item, [*history, *self.protocol.ask_step(template, item.shown, step)])

    def _for_patient(self, call: Call) -> Question | None:
        """The chatbot's last request and reply hold the whole conversation, for both sides."""
        after = talking.step_of(patient.number_of(call.step) - 1)
        theirs = Call(condition_id=call.partner_id, item_id=call.item_id, repeat=call.repeat, after=after)
        history = history_of(theirs, past_silence=True) if after else []
        if history is None or (item := self.opened(call.item_id)) is None:
            return None
        played = self.protocol.played if isinstance(self.protocol, Assess) else None
        assert played
        asked = patient.request(
            played.prompt_text, item.text["metadata"], talking.exchanged(history), played.fields
        )
        asked[0] = {"role": "system", "content": self.protocol.without_canary(asked[0]["content"])}
        return _question(call.item_id, item, asked)

    def _for_chatbot(self, call: Call) -> Question | None:
        step = patient.step_of(call.condition_id, talking.turn_of(call.after) + 2)
        spoken = Call.objects.filter(condition=self.patient, item=call.item_id, repeat=call.repeat, step=step)
        said = Exchange.objects.filter(call__in=spoken, erased=False).first()
        history = history_of(call, past_silence=True) if call.after else []
        if said is None or history is None or (item := self.opened(call.item_id)) is None:
            return None
        turn = self.protocol.said_by_user(patient.read(interpret(200, said.body).text).words)
        template = self.conditions[call.condition_id].prompt_text
        asked = [*history, turn] if history else self.protocol.ask(template, Shown([turn]))
        return _question(call.item_id, item, asked)

    def _to_grade(self, call_id: int) -> ToGrade | None:
        of_call = (f"call__{name}" for name in ("item", "step", "outcome", "answer"))
        item_id, step, outcome, answer, erased, sent, body = Exchange.objects.values_list(
            *of_call, "erased", "messages__content", "body"
        ).get(pk=call_id)
        if erased or (item := self.opened(item_id)) is None:
            return None
        text = "" if outcome == Outcome.REFUSED else self.protocol.for_judges(item, interpret(200, body).text)
        # Nothing was sent for a stored conversation.
        return ToGrade(item_id, step, self.protocol.context(item, json.loads(sent or "[]")), text, answer)

    def _for_judge(self, call: Call) -> Question | None:
        if call.subject_id is None or (about := self.grading(call.subject_id)) is None:
            return None
        asked = (about, call.statement, self._given_before(call))
        said = self.protocol.said_by_user(self.protocol.ask_judge(*asked))
        schema = (
            self.protocol.judge_schema(*asked) if self.conditions[call.condition_id].json_schema else None
        )
        first = self._first_asked(call.subject_id)
        stored = SentMessages.compressed(call.item_id, json.dumps([said], ensure_ascii=False), *first[:1])
        if not first:
            first.append(stored)
        return Question(about.item, [said], tokens.size([said]), stored, schema)

    def _read_judge(self, said: str, call: Call, subject: int) -> Any:
        if (about := self.grading(subject)) is None:
            raise Unparsed(ERASED)
        given = self._given_before(call)
        asked = self.protocol.without_canary(self.protocol.ask_judge(about, call.statement, given))
        return self.protocol.read_judge(said, asked, about, call.statement, given)

    def _given_before(self, call: Call) -> dict[str, Any]:
        """A judge's earlier answers about the same reply, where the protocol goes by them."""
        if not self.protocol.follows_answers:
            return {}
        same = _same_repeat(call).filter(subject=call.subject_id, pk__lt=call.pk, outcome=Outcome.OK)
        return dict(same.values_list("statement", "answer"))


def _question(item_id: int, item: Opened, messages: Sequence[Message]) -> Question:
    content = json.dumps(messages, ensure_ascii=False)
    stored = SentMessages(sha256=sha256(f"{item_id}:{content}"), item_id=item_id, content=content)
    return Question(item, messages, tokens.size(messages), stored)
