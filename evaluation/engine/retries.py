"""The one retry policy: what follows each kind of response."""

import random
from dataclasses import dataclass

from evaluation.endpoints.replies import ReplyKind, Response
from evaluation.outcomes import Outcome

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
LONGEST_RETRY_AFTER = 900
FAULT_TRIES, RATE_LIMIT_TRIES = 5, 12
# An address that never answered is probably wrong. One that did is probably restarting.
TRIES_AT_A_STRANGER, TRIES_IN_AN_OUTAGE = 3, 10
# A judge is not on trial, so asking it again for a verdict that can be read flatters nobody.
JUDGE_TRIES = 3

_FINAL = {
    ReplyKind.TEXT: Outcome.OK,
    ReplyKind.REFUSED: Outcome.REFUSED,
    ReplyKind.TRUNCATED: Outcome.TRUNCATED,
    ReplyKind.REJECTED: Outcome.FAILED,
    ReplyKind.NO_TEMPERATURE: Outcome.FAILED,
}


@dataclass(frozen=True)
class NextAction:
    # Pending, where the call is to be sent again.
    outcome: Outcome = Outcome.PENDING
    wait: float = 0
    # Whether every call to the endpoint must wait as long.
    all_wait: bool = False
    # Why the run must pause.
    pause: str = ""


def after(response: Response, *, tries: int, has_answered: bool) -> NextAction:
    """`tries` counts this one. `has_answered` is whether the endpoint has answered any call lately."""
    reply, asked = response.reply, response.retry_after
    if reply.kind in _FINAL:
        return NextAction(_FINAL[reply.kind])
    if reply.kind in (ReplyKind.TURN_ORDER, ReplyKind.NO_SYSTEM):
        # `storing` changes the endpoint's setting, so the next try has its turns in order.
        return NextAction() if tries < FAULT_TRIES else NextAction(Outcome.FAILED)
    if reply.kind is ReplyKind.HALTED:
        return NextAction(pause=reply.explanation)
    if asked is not None and asked > LONGEST_RETRY_AFTER:
        return NextAction(pause=f"{reply.cause} It asks for a wait of {asked / 60:,.0f} minutes.")
    # Spread out, so that calls which failed together do not come back together.
    backoff = min(FIRST_WAIT * 2 ** min(tries - 1, 20), LONGEST_WAIT) * random.uniform(0.75, 1)
    wait = asked or backoff
    if reply.kind is ReplyKind.PASSING_FAULT:
        return NextAction(wait=wait) if tries < FAULT_TRIES else NextAction(Outcome.FAILED)
    if reply.kind is ReplyKind.RATE_LIMITED and tries < RATE_LIMIT_TRIES:
        return NextAction(wait=wait, all_wait=True)
    if reply.kind is ReplyKind.UNREACHABLE and tries < (
        TRIES_IN_AN_OUTAGE if has_answered else TRIES_AT_A_STRANGER
    ):
        return NextAction(wait=wait)
    if reply.kind is ReplyKind.OTHER_TOKEN_PARAMETER and tries < FAULT_TRIES:
        return NextAction()
    return NextAction(pause=reply.explanation)
