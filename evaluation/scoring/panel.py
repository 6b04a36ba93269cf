"""Judges' verdicts, as protocols get them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True, slots=True)
class Graded:
    """One reply. Each statement's key has a verdict for each judge in order, or None where it gave none.

    Where judges fill in a codebook there is one key, and a verdict is a whole form.
    """

    verdicts: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # The model refused, and the judges were shown an empty reply.
    refused: bool = False
    # Who speaks in the conversation, where the verdicts are forms.
    roles: str = ""

    @property
    def complete(self) -> bool:
        """Whether every judge graded every statement. Only then does the reply count for the panel."""
        return bool(self.verdicts) and not any(None in given for given in self.verdicts.values())

    def share(self, key: str) -> float | None:
        """The share of the judges who found the statement true. None unless all of them graded it."""
        given = self.verdicts.get(key)
        return None if not given or None in given else given.count(True) / len(given)

    def by(self, judge: int) -> dict[str, Any] | None:
        """One judge's verdicts, if it graded every statement."""
        given = {key: met for key, each in self.verdicts.items() if (met := each[judge]) is not None}
        return given if given and len(given) == len(self.verdicts) else None

    def in_words(self, key: str) -> str:
        """For `Comparison.answers`. Empty unless all of the judges graded it."""
        if (share := self.share(key)) is None:
            return ""
        given = self.verdicts[key]
        return {0.0: "No", 1.0: "Yes"}.get(share, f"Yes for {given.count(True)} of {len(given)} judges")


@dataclass(frozen=True)
class Panel:
    """One condition's verdicts."""

    judges: Sequence[str]
    # Laid out as `Answers` are: for each item and repeat, the replies that went to the judges, by step.
    replies: Sequence[Sequence[Mapping[str, Graded]]]
    # Whether nothing else will be read from its scoring.
    headlines_only: bool = False

    @cached_property
    def complete(self) -> bool:
        return all(each.complete for repeats in self.replies for steps in repeats for each in steps.values())

    def of_one(self, judge: int, *, shared: bool = False) -> "Panel":
        """As if this judge sat alone. With `shared`, it has graded only the replies that all of them did."""

        def alone(graded: Graded) -> Graded:
            counts = not shared or graded.complete
            verdicts = {key: [given[judge] if counts else None] for key, given in graded.verdicts.items()}
            return Graded(verdicts, graded.refused, graded.roles)

        replies = [
            [{step: alone(graded) for step, graded in steps.items()} for steps in repeats]
            for repeats in self.replies
        ]
        return Panel([self.judges[judge]], replies, headlines_only=True)
