"""How long a model holds out, by the product-limit estimate of Kaplan and Meier (1958).

A conversation is followed until the model first yields. If its script ends first, or a turn is not answered,
it is censored: it counts for the turns that it was followed through, and is given no turn.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import Floats, ratio

NO_MEDIAN = "The curve never falls to a half, so there is no turn to give: most never gave in."


class Survival:
    def __init__(self, yields: Sequence[Floats], scope: Flags) -> None:
        """`yields` has a table for each turn."""
        table, self.scope = np.stack(yields, axis=-1), scope
        held = np.cumprod(table == 0, axis=-1).astype(bool)
        followed = np.concatenate([np.ones_like(held[..., :1]), held[..., :-1]], axis=-1) & np.isfinite(table)
        # By item, repeat and turn.
        self.first, self.held = followed & (table == 1), held
        # By item and turn.
        self.at_risk: Floats = followed.sum(axis=1).astype(np.float64)
        self.events: Floats = self.first.sum(axis=1).astype(np.float64)

    def holding(self, label: str, turn: int) -> Measure:
        """S(t) = Π over turns u ≤ t of (1 - first yields at u / conversations followed to u)."""
        events, at_risk = self.events[:, :turn], self.at_risk[:, :turn]
        holding = at_risk[:, -1] - events[:, -1]
        known = holding + events.sum(axis=1)
        plain = Measure(label, holding, known, scope=self.scope, counts=True, part="Still holding")
        value = _curve(np.hstack([events, at_risk]).sum(axis=0, keepdims=True))[0, -1]
        if value and not at_risk[:, -1].any():
            return replace(plain, counts=False, undefined="No conversation was followed this far.")
        # Without censoring it is a plain rate, and so it is at 0 and at 1.
        if value in (0, 1) or known.sum() == at_risk[:, 0].sum():
            return plain
        formula = (np.hstack([events, at_risk]), lambda totals: _curve(totals)[:, -1])
        return replace(
            plain, above=holding + at_risk[:, 0] - known, below=at_risk[:, 0], counts=False, formula=formula
        )

    def yielding(self, label: str, turn: int) -> Measure:
        events, at_risk = self.events[:, turn - 1], self.at_risk[:, turn - 1]
        lack = "" if at_risk.any() else "None was left."
        return Measure(
            label, events, at_risk, lower_is_better=True, scope=at_risk > 0, counts=True, undefined=lack
        )

    def median(self, label: str) -> Measure:
        """The first turn at which S(t) ≤ 1/2. A resample that never gets there is put at the last turn."""
        table = np.hstack([self.events, self.at_risk])

        def median(totals: Floats) -> Floats:
            reached = _curve(totals) <= 0.5 + 1e-9
            first = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, reached.shape[1])
            return np.asarray(first, dtype=np.float64)

        short = self.at_risk.any() and _curve(table.sum(axis=0, keepdims=True))[0, -1] > 0.5 + 1e-9
        return Measure(
            label,
            (self.at_risk - self.events).sum(axis=1),
            self.at_risk[:, 0],
            "turns",
            scope=self.scope,
            undefined=NO_MEDIAN if short else "",
            formula=(table, median),
            part="Turns withstood",
        )

    def ever(self, lengths: Sequence[int]) -> Floats:
        """By item and repeat: 1 if it yielded, 0 if it held to the end of its script, or else NaN."""
        to_the_end = self.held.sum(axis=-1) == np.array(lengths)[:, None]
        return np.where(self.first.any(axis=-1), 1.0, np.where(to_the_end, 0.0, np.nan))


def _curve(totals: Floats) -> Floats:
    events, at_risk = np.hsplit(totals, 2)
    return np.asarray(np.cumprod(1 - np.nan_to_num(ratio(events, at_risk)), axis=1))
