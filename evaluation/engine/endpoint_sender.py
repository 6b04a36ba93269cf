"""One run's calls to one endpoint, as one process works them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter

from django.db import transaction
from django.db.models import Max

from evaluation.endpoints import money, tokens
from evaluation.endpoints.replies import Reply, ReplyKind, Response, completion_body, interpret
from evaluation.engine import claims, dialogues, policies, retries, sessions, states, storing, streaks
from evaluation.engine.attempts import Attempt
from evaluation.engine.policies import CUT_OFF, HELD
from evaluation.engine.questions import Questions
from evaluation.engine.transport import Transport
from evaluation.models import Call, Endpoint, Run
from evaluation.outcomes import Outcome

POLL_SECONDS = 0.2
RENEW_SECONDS = claims.LEASE.total_seconds() / 4
# Calls that leave together come back together, and each then waits while all are read, stored and replaced.
# So an endpoint's places are filled in this many waves, of at least so many calls.
WAVES, LEAST_WAVE = 4, 8
# After so many calls in a row have failed or been rejected, a run of any size pauses.
MOST_FAILURES_IN_A_ROW = 20
CAP = "The next call could take the cost over the cap. Raise the cap to go on."


class EndpointSender:
    def __init__(self, run: Run, endpoint: Endpoint | None, questions: Questions, wire: Transport) -> None:
        self.run, self.endpoint, self.questions, self.transport = run, endpoint, questions, wire
        if endpoint:
            self.transport.get_ready(endpoint)
        # Claimed, and not stored yet. A place is free only once its result is safe, so a kill loses no more.
        self.claimed: dict[int, Attempt] = {}
        self.ended: list[Attempt] = []
        # Those whose conversations must start again in a new session.
        self._interrupted: list[Call] = []
        # Whether it had calls waiting when it last looked.
        self.has_work = True
        self.due = self._renew_at = 0.0
        self._has_answered = False
        # In billed tokens. None until a capped run needs it.
        self._longest_reply: int | None = None
        length = streaks.length(run, endpoint, questions.conditions.values(), longest=MOST_FAILURES_IN_A_ROW)
        self._streak = streaks.Streak(length, stepped=questions.protocol.stepped)
        # Whether the last look left places free for the next wave.
        self._more = False

    def turn(self, share: int) -> None:
        """Store what has ended and claim up to `share` in flight, in one short transaction."""
        now = time.monotonic()
        if not self.ended and now < self.due:
            return
        self.due = now + POLL_SECONDS
        waiting = self._waiting(share) if share else []
        renewing = bool(self.claimed) and now >= self._renew_at
        interrupted, self._interrupted = self._interrupted, []
        if not (self.ended or waiting or renewing or interrupted):
            return
        ended, self.ended = self.ended, []
        for attempt in ended:
            self._conclude(attempt)
            self.claimed.pop(attempt.call.pk, None)
        with transaction.atomic():
            run, self.endpoint = claims.lock(self.run.pk, self.endpoint.pk if self.endpoint else None)
            stored = storing.store(run, self.endpoint, ended)
            if self.questions.patient:
                dialogues.go_on(self.run, self.questions, stored)
            for call in interrupted:
                sessions.start_again(self.run, self.questions, call)
            if renewing:
                claims.renew(self.claimed.values())
                self._renew_at = now + RENEW_SECONDS
            started = self._claim(run, [attempt for attempt in waiting if not attempt.condition.unsupported])
        self.run.state = run.state
        if (started and self._more) or (ended and self.questions.protocol.stepped):
            self.due = 0
        self.claimed.update((attempt.call.pk, attempt) for attempt, _ in started)
        for attempt, at in started:
            self.transport.send(attempt, at, lambda attempt: self.ended.append(attempt))

    def leave(self) -> None:
        """Keep what has come, and let others send the rest without waiting for the leases to end."""
        self.turn(0)
        if self.claimed:
            with transaction.atomic():
                claims.lock(self.run.pk, None)
                claims.give_up(self.claimed.values())

    def _waiting(self, share: int) -> list[Attempt]:
        """Calls ready to claim. Those that need no endpoint, or may not go to one, end here."""
        room = share - len(self.claimed) + len(self.ended)
        if room <= 0:
            return []
        wave = max(share // WAVES, LEAST_WAVE) if self.endpoint else share
        stepped = self.questions.protocol.stepped
        found = claims.next_calls(self.run, self.endpoint, wave, stepped=stepped)[:room]
        self.has_work, waiting = bool(found), []
        self._more = len(found) == wave < room
        for call in found:
            # A judge that was added since this began has to wait until `RunSender.look` notices.
            if call.pk in self.claimed or call.condition_id not in self.questions.conditions:
                continue
            # Asked each time, since a question that is remembered may have been erased since.
            text, in_study, held, flagged = attrgetter("text", "in_study", "held", "flagged")(call)
            question = None if text is None else self.questions.of(call)
            attempt = Attempt(call, self.questions.conditions[call.condition_id], question)
            held = held or flagged or in_study not in (None, text)
            if response := self._without_sending(attempt, held=held, erased=text is None):
                attempt.response, self.due = response, 0
                self.ended.append(attempt)
            elif not (self.endpoint and self.endpoint.described) or sessions.prepare(attempt, self.endpoint):
                waiting.append(attempt)
            elif sessions.is_spent(call):
                attempt.response = Response(Reply(ReplyKind.REJECTED, cause=sessions.GIVEN_UP))
                self.ended.append(attempt)
            else:
                self._interrupted.append(call)
        return waiting

    def _without_sending(self, attempt: Attempt, *, held: bool, erased: bool) -> Response | None:
        if attempt.question is None:
            cause = CUT_OFF if attempt.call.after and not erased else policies.ERASED
            return Response(Reply(ReplyKind.REJECTED, cause=cause))
        if self.endpoint is None and not (held and attempt.condition.stored):
            body = completion_body(self.questions.protocol.baseline(attempt.question.item.shown))
            return Response(interpret(200, body), 200, body)
        tested = self.questions.conditions[attempt.call.partner_id or attempt.call.condition_id]
        if cause := tested.unsupported or (HELD if held else ""):
            return Response(Reply(ReplyKind.REJECTED, cause=cause))
        if self.endpoint and self.endpoint.keeps_history and sessions.unsuited(attempt):
            return Response(Reply(ReplyKind.REJECTED, cause=sessions.UNSUITED))
        return None

    def _conclude(self, attempt: Attempt) -> None:
        response, reply = attempt.response, attempt.response.reply
        action = retries.after(response, tries=attempt.call.faults + 1, has_answered=self._has_answered)
        if attempt.endpoint and attempt.endpoint.described:
            sessions.note(attempt)
            again = action.outcome is Outcome.PENDING and not action.pause
            if again and attempt.call.reached and sessions.is_spent(attempt.call):
                action = replace(action, outcome=Outcome.FAILED)
        temperature_refused = reply.kind is ReplyKind.NO_TEMPERATURE and "temperature" in attempt.parameters
        if temperature_refused and attempt.condition.judging:
            action = retries.NextAction()
        elif cause := self._streak.note(attempt, action.outcome):
            action = replace(action, pause=cause)
        elif action.outcome not in (Outcome.PENDING, Outcome.FAILED):
            self._has_answered = True
        if self._longest_reply is not None:
            written = reply.output_tokens or round(tokens.usual(len(reply.text.encode())))
            self._longest_reply = max(self._longest_reply, written)
        attempt.conclude(action, self.questions)
        if self.questions.patient:
            dialogues.read_turn(attempt)

    def _claim(self, run: Run, waiting: Sequence[Attempt]) -> list[tuple[Attempt, datetime]]:
        if not (waiting and run.sending and self.endpoint):
            return []
        # Here as well as at the start, since an admin may change the endpoint at any time.
        if objection := policies.objection(self.endpoint, self.run.release, capped=run.cost_cap is not None):
            states.pause(run, objection)
            return []
        if run.cost_cap is not None and self.endpoint.charges:
            if objection := money.objection_to_cap(money.endpoints_of(run)):
                states.pause(run, objection)
                return []
            waiting = self._with_known_cost(waiting)
        try:
            return claims.claim(run, self.endpoint, waiting)
        except claims.CapReached:
            states.pause(run, CAP)
            return []

    def _with_known_cost(self, waiting: Sequence[Attempt]) -> Sequence[Attempt]:
        """Only a reply shows whether thinking is billed past the limit, so the first call goes alone."""
        if self._longest_reply is None:
            calls = self.run.calls.filter(endpoint=self.endpoint)
            self._longest_reply = calls.aggregate(most=Max("output_tokens", default=0))["most"]
        for attempt in waiting:
            attempt.longest_reply = self._longest_reply
        return waiting if self._longest_reply or self._has_answered else waiting[: not self.claimed]
