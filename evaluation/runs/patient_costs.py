"""What a simulated patient is likely to cost, if every conversation runs to its limit."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.readers.records import Message
from evaluation.endpoints import tokens
from evaluation.judges.costs import Cost
from evaluation.models import Condition, Endpoint
from evaluation.protocols.assess import patient
from evaluation.protocols.assess.options import Played
from evaluation.protocols.base import Opened


def as_script(item: Opened, played: Played) -> Opened:
    """With turns of the usual length, so that the chatbot and the judges are priced as for a script."""
    turn: Message = {"role": "user", "content": "word" * patient.USUAL_TOKENS}
    return replace(item, shown=replace(item.shown, messages=[turn] * played.replies))


def longer(endpoint: Endpoint | None) -> int:
    """How many tokens more than usual a patient's turn could have."""
    return max(endpoint.max_tokens - patient.USUAL_TOKENS, 0) if endpoint else 0


def of(
    endpoint: Endpoint,
    played: Played,
    sample: Sequence[Opened],
    personas: int,
    chatbots: Sequence[Condition],
    reply_tokens: int,
) -> Cost:
    openings = [patient.request(played.prompt_text, item.text["metadata"], []) for item in sample]
    briefing = tokens.usual(sum(map(tokens.size, openings)) / max(len(openings), 1))
    # A request holds, on average, so many turns of each side.
    history, usual = (played.replies - 1) / 2, min(patient.USUAL_TOKENS, endpoint.max_tokens)
    calls, sent, most_sent = 0, 0.0, 0.0
    for chatbot in chatbots:
        own, longest = personas * chatbot.repeats * played.replies, chatbot.max_tokens or reply_tokens
        calls += own
        sent += own * (briefing + history * (usual + min(reply_tokens, longest)))
        most_sent += own * (briefing + history * (endpoint.max_tokens + longest))
    likely, most = endpoint.cost(sent, calls * usual), endpoint.cost(most_sent, calls * endpoint.max_tokens)
    cost = Cost(endpoint.name, calls, round(sent), likely, most, currency=endpoint.currency, patient=True)
    return cost if endpoint.priced else replace(cost, likely=None, most=None)
