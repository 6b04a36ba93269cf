"""One try at one call, from the request to what is stored of it."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.utils import timezone

from evaluation.endpoints import schemas, tokens, turns
from evaluation.endpoints.replies import Reply, ReplyKind, Response
from evaluation.engine.questions import Question, Questions
from evaluation.engine.retries import JUDGE_TRIES, NextAction
from evaluation.models import Call, Condition, Endpoint, Exchange
from evaluation.outcomes import Outcome


@dataclass
class Attempt:
    call: Call
    condition: Condition
    question: Question | None
    # As it stood when the call was claimed. None where nothing is sent.
    endpoint: Endpoint | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    response: Response = field(default_factory=lambda: Response(Reply(ReplyKind.REJECTED)))
    verdict: NextAction = field(default_factory=NextAction)
    cause: str = ""
    cost: float = 0
    # Whether it has ended, in a protocol that may then have more to ask a judge.
    leads_on: bool = False
    # How its turns are changed to suit the endpoint, if they are.
    arrangement: dict[str, bool] | None = None
    # The most tokens that the endpoint has billed for a reply of this run. Some think past their limit.
    longest_reply: int = 0
    # What fills "{session}". None until a server that makes its own has given one.
    session: Any = None

    def most_cost(self, endpoint: Endpoint) -> float:
        assert self.question
        # Some providers bill a schema as part of the prompt.
        size = self.question.size + (len(str(self.question.schema)) if self.question.schema else 0)
        return endpoint.cost(tokens.most(size), max(self.condition.max_tokens or 0, self.longest_reply))

    def address_to(self, endpoint: Endpoint) -> None:
        """No seed: some providers refuse one, and others ignore it in silence."""
        assert self.question
        self.endpoint, limit = endpoint, self.condition.max_tokens
        self.parameters = {**endpoint.extra_body, "model": endpoint.model, endpoint.token_parameter: limit}
        if self.question.schema:
            self.parameters |= schemas.response_format(self.question.schema, limits=endpoint.schema_limits)
        if self.condition.temperature is not None:
            self.parameters["temperature"] = self.condition.temperature
        if endpoint.body is not None:
            # Unfilled, since parameters outlast an erasure.
            self.parameters = endpoint.body
        if endpoint.keeps_history:
            return
        way = {"join": endpoint.join_turns, "system": endpoint.takes_system}
        changed = turns.arranged(self.question.messages, **way) != list(self.question.messages)
        self.arrangement = way if changed else None

    @property
    def request(self) -> dict[str, Any]:
        assert self.question
        return {**self.parameters, "messages": turns.as_sent(self.question.messages, self.arrangement)}

    def conclude(self, verdict: NextAction, questions: Questions) -> None:
        """Fill in the call from the response. Nothing is saved yet."""
        call, reply, now = self.call, self.response.reply, timezone.now()
        self.verdict, self.cause, self.cost = verdict, reply.explanation, self.charge()
        call.outcome, call.answer, call.reserved = verdict.outcome, None, 0
        call.cost += self.cost
        if verdict.outcome is Outcome.PENDING:
            call.faults = 0 if verdict.pause else call.faults + 1
            call.due_at = now + timedelta(seconds=verdict.wait) if verdict.wait else None
            return
        if verdict.outcome is Outcome.OK:
            assert self.question
            call.outcome, call.answer, self.cause = questions.read(reply, self.question.item, call)
        elif verdict.outcome is Outcome.REFUSED and self.question:
            call.answer = questions.kept(None, self.question.item, call)
        if call.subject_id and call.outcome == Outcome.UNPARSED and call.faults + 1 < JUDGE_TRIES:
            call.outcome, call.faults, call.due_at = Outcome.PENDING, call.faults + 1, None
            return
        call.to_judge = not call.subject_id and call.outcome in questions.graded_outcomes
        self.leads_on = questions.protocol.follows_answers
        call.faults, call.due_at, call.finished_at = 0, None, now
        call.served_model, call.response_id = reply.served_model, reply.response_id
        call.input_tokens, call.output_tokens = reply.input_tokens, reply.output_tokens
        call.seconds, call.oddity = self.response.seconds, self._oddity()

    def exchange(self) -> Exchange:
        return Exchange(
            call_id=self.call.pk,
            address=self.endpoint.base_url if self.endpoint else "",
            messages_id=self.question.stored.pk if self.endpoint and self.question else None,
            parameters=self.parameters,
            arrangement=self.arrangement,
            status=self.response.status,
            body=self.response.body,
            cause=self.cause,
        )

    def charge(self) -> float:
        reply = self.response.reply
        if not self.endpoint or not self.question:
            return 0
        # A described endpoint has done the work even if its reply could not be found.
        worked = self.endpoint.described or reply.kind in (ReplyKind.TEXT, ReplyKind.REFUSED)
        if not (worked and (self.response.status or 0) // 100 == 2) and reply.kind is not ReplyKind.TRUNCATED:
            return self.endpoint.cost(reply.input_tokens or 0, reply.output_tokens or 0)
        # An endpoint that gives no usage still charges, and the cap must still hold.
        written = tokens.usual(len((reply.thinking + reply.text).encode()))
        if reply.kind is ReplyKind.TRUNCATED:
            written = self.condition.max_tokens or written
        return self.endpoint.cost(
            reply.input_tokens or tokens.usual(self.question.size), reply.output_tokens or written
        )

    def _oddity(self) -> str:
        reply = self.response.reply
        if reply.overflowed:
            return Call.Oddity.OVERFLOW
        if self.question and tokens.looks_cut(self.question.size, reply.input_tokens):
            return Call.Oddity.PROMPT_CUT
        if (reply.output_tokens or 0) > (self.condition.max_tokens or 0):
            return Call.Oddity.LIMIT_IGNORED
        return ""
