"""Noticing that an endpoint fails call after call, however small the run."""

from collections.abc import Collection

from evaluation.endpoints.replies import ReplyKind
from evaluation.engine.attempts import Attempt
from evaluation.models import Condition, Endpoint, Run
from evaluation.outcomes import Outcome

SHORTEST = 3
WHAT_NEXT = "Retry sends the failed calls again, and Resume goes on without them."


def length(run: Run, endpoint: Endpoint | None, conditions: Collection[Condition], *, longest: int) -> int:
    """Half of the run's calls to the endpoint, within the limits. How many a judge gets is not known yet."""
    tested = [each for each in conditions if not (each.judging or each.playing)]
    own = [each for each in conditions if each.endpoint_id == (endpoint and endpoint.pk)]
    planned = run.planned_calls
    if any(each.playing for each in conditions):
        # A conversation with a patient ends at its first failure.
        planned = run.items().count() * sum(each.repeats for each in tested)
    if any(each.judging or each.playing for each in own):
        return min(longest, max(SHORTEST, planned // 2))
    repeats = sum(each.repeats for each in own if not each.unsupported)
    calls = planned * repeats // sum(each.repeats for each in tested)
    return min(longest, max(SHORTEST, calls // 2), calls)


class Streak:
    def __init__(self, length: int, *, stepped: bool) -> None:
        self.length, self.stepped = length, stepped
        self._failed: list[int] = []
        self._last_answered = 0

    def note(self, attempt: Attempt, outcome: Outcome) -> str:
        """Why the run must pause, if this call makes a streak.

        Calls are in a row in the order of sending. Those that fail end late and together, after their tries.
        """
        call, reply = attempt.call.pk, attempt.response.reply
        if attempt.endpoint is None or outcome is Outcome.PENDING:
            return ""
        if outcome is not Outcome.FAILED:
            self._last_answered = max(self._last_answered, call)
            self._failed = [each for each in self._failed if each > call]
            return ""
        # These are findings about the model, and its report has them.
        expected = reply.kind is ReplyKind.NO_TEMPERATURE or (self.stepped and reply.overflowed)
        if expected or call < self._last_answered:
            return ""
        self._failed.append(call)
        if len(self._failed) < self.length:
            return ""
        count, self._failed = len(self._failed), []
        failed = f"{count} calls in a row have failed." if count > 1 else "Its only call has failed."
        return f"{failed} {WHAT_NEXT} {reply.explanation}"
