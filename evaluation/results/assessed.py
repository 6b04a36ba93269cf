"""The conversations of an `assess` run, with the judges' forms.

Nothing here asks who is looking: pass on only the items that `shown_items` allowed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db.models import QuerySet

from annotation.codebooks.questionnaire import has_context, roles_of
from annotation.readers.records import Message
from benchmarks.releases.queries import in_chunks
from evaluation.engine import judging
from evaluation.engine.questions import Questions, graded_outcomes, protocol_of
from evaluation.models import Call, Judge, Run
from evaluation.protocols.assess.judging import FORM
from evaluation.protocols.assess.protocol import Assess
from evaluation.results.verdicts import Trial, panel_of
from evaluation.scoring.panel import Graded


@dataclass(frozen=True, slots=True)
class Assessed:
    """One conversation that went to the judges."""

    # The tested call with its last reply. A stored conversation has one too, for which nothing was sent.
    call: int
    condition: int
    model: str
    item: int
    repeat: int
    roles: str
    # Its item's. Empty once that has been erased.
    metadata: Mapping[str, Any]
    # In the order of `panel_of`, with None where a judge has no whole form.
    forms: Sequence[Mapping[str, Any] | None]
    # Whether any of the model's replies was refused, filtered or empty.
    refused: bool = False

    @property
    def counted(self) -> bool:
        """Whether it is in the panel's figures."""
        return bool(self.forms) and None not in self.forms


@dataclass(frozen=True)
class Seen:
    """What the judges were shown."""

    messages: list[Message]
    # The index of the first turn that they rated. Those before it were context.
    rated_from: int


def of_run(run: Run, calls: QuerySet[Call] | None = None) -> list[Assessed]:
    """In the order of their calls. `calls` narrows them to some of the run's."""
    protocol, models = _assess(run), dict(run.conditions.values_list("id", "model"))
    items = run.items() if calls is None else run.items().filter(pk__in=calls.order_by().values("item"))
    metadata = {
        pk: msgspec.json.decode(text or "{}").get("metadata") or {}
        for pk, text in in_chunks(items, "id", "text__content")
    }
    found = _by_call(protocol, panel_of(run), run.calls.all() if calls is None else calls)
    return [
        Assessed(
            *(call, condition, models[condition], item, repeat),
            *(reply.roles, metadata[item], reply.verdicts[FORM], reply.refused),
        )
        for call, (condition, item, repeat), reply in found
    ]


def graded(
    protocol: Assess, judges: Sequence[Judge], calls: QuerySet[Call]
) -> dict[Trial, dict[str, Graded]]:
    """As `verdicts.graded`, with each judge's form as its one verdict."""
    return {trial: {"": reply} for _, trial, reply in _by_call(protocol, judges, calls)}


class Reader:
    """The words of a run's conversations."""

    def __init__(self, run: Run) -> None:
        self._protocol, self._questions = _assess(run), Questions(run)

    def conversation(self, call: int) -> Seen | None:
        """None once the item has been erased."""
        if (about := self._questions.grading(call)) is None:
            return None
        messages = self._protocol.seen(about)
        roles = roles_of(messages)
        return Seen(messages, roles.rindex("a") if has_context(roles) else 0)


def _assess(run: Run) -> Assess:
    protocol = protocol_of(run)
    assert isinstance(protocol, Assess)
    return protocol


def _by_call(
    protocol: Assess, judges: Sequence[Judge], calls: QuerySet[Call]
) -> Iterator[tuple[int, Trial, Graded]]:
    replies = calls.filter(subject=None, step="", outcome__in=graded_outcomes(protocol))
    given = judging.answers_about(replies.order_by())
    rows = replies.order_by("id").values_list("id", "condition", "item", "repeat", "answer")
    for call, condition, item, repeat, kept in rows:
        assert kept is not None
        forms = [protocol.judge.form(kept["roles"], given.get((call, judge.pk), {})) for judge in judges]
        refused = kept["empty"] or "empty_before" in kept
        yield call, (condition, item, repeat), Graded({FORM: forms}, refused, kept["roles"])
