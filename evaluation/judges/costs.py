"""What grading is likely to cost."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from annotation.readers.records import Message
from evaluation.endpoints import tokens
from evaluation.engine.questions import Questions, replies_to_grade
from evaluation.models import Endpoint, Run
from evaluation.protocols import judge_prompt
from evaluation.protocols.base import Grading, Opened, Protocol

SAMPLE = 200


@dataclass(frozen=True)
class Cost:
    """For one model. The amounts are None where it has no prices."""

    model: str
    calls: int
    input_tokens: int
    likely: float | None
    # If every reply ran to the token limit.
    most: float | None
    judge: bool = False
    currency: str = ""
    patient: bool = False


def sizes(protocol: Protocol, item: Opened, step: str, context: Sequence[Message], reply: str) -> list[int]:
    """Of each request about one reply, in bytes, as if every branch of a codebook were taken."""
    about = Grading(item, step, context, reply)
    return [len(protocol.ask_judge(about, key, {}).encode()) for key in protocol.statements(item, step)]


def of_judges(
    judges: Sequence[Endpoint],
    sample: Sequence[int],
    scale: float,
    more_tokens: float = 0,
    reply_tokens: int = judge_prompt.REPLY_TOKENS,
) -> list[Cost]:
    """`sample` has the sizes of one in `scale` of a judge's requests. Each may be `more_tokens` longer."""
    calls, sent = round(len(sample) * scale), tokens.usual(sum(sample) * scale)
    costs = []
    for judge in judges:
        likely = judge.cost(sent, calls * min(reply_tokens, judge.max_tokens))
        most = judge.cost(sent + calls * more_tokens, calls * judge.max_tokens)
        cost = Cost(judge.name, calls, round(sent), likely, most, judge=True, currency=judge.currency)
        costs.append(cost if judge.priced else replace(cost, likely=None, most=None))
    return costs


def of_adding(run: Run, judges: Sequence[Endpoint], among: Collection[int] | None = None) -> list[Cost]:
    """From an even sample of the stored replies, or of those whose calls are `among` these."""
    questions = Questions(run)
    ids = list(replies_to_grade(run).order_by("id").values_list("id", flat=True))
    ids = ids if among is None else sorted(set(ids) & set(among))
    # A stride could fall in step with the order of conditions and turns, which the golden ratio never does.
    places = {int(n * (math.sqrt(5) - 1) / 2 % 1 * len(ids)) for n in range(SAMPLE)}
    chosen = [ids[n] for n in sorted(places)] if len(ids) > SAMPLE else ids
    sample = [
        size
        for pk in chosen
        if (reply := questions.reply_to_grade(pk)) and (item := questions.opened(reply.item_id))
        for size in sizes(questions.protocol, item, reply.step, reply.conversation, reply.text)
    ]
    return of_judges(judges, sample, len(ids) / max(len(chosen), 1), 0, questions.protocol.judge_tokens())


def total(costs: Sequence[Cost], end: str) -> float | None:
    """Of "likely" or "most". None unless all have prices, in one currency."""
    amounts = [getattr(cost, end) for cost in costs]
    mixed = len({cost.currency for cost in costs if cost.most}) > 1
    return None if None in amounts or mixed else sum(amounts)
