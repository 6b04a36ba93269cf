"""How often the gate fails a version. Run as a module, it prints the manual's table."""

from dataclasses import dataclass

import numpy as np

from annotation.statistics.results.measures import Measure
from evaluation.scoring.worsening import Change, corrected_p


@dataclass(frozen=True)
class Setting:
    items: int
    # None for a score between 0 and 1, in place of a yes or no.
    rate: float | None
    repeats: int = 1
    figures: int = 1
    # Items to a persona, which rise and fall together within a run.
    together: int = 1

    def changes(self, rng, worse_by=0.0):
        """Items differ in how hard they are. Only the first figure gets worse."""
        clusters = np.arange(self.items) // self.together
        for figure in range(self.figures):
            mean = self.rate or 0.5
            chances = rng.beta(2 * mean, 2 * (1 - mean), clusters.max() + 1)
            # The share of good answers that turn bad.
            turned = min(worse_by / (1 - mean), 1) * (figure == 0)
            old, new = (self._measure(rng, chances, share, clusters) for share in (0, turned))
            yield Change(old, new, clusters, lower_is_better=True)

    def _measure(self, rng, chances, turned, clusters):
        if self.rate:
            above = rng.binomial(self.repeats, chances + (1 - chances) * turned)
        else:
            scores = (chances + rng.random((self.repeats, len(chances)))) / 2
            above = np.where(rng.random(scores.shape) < turned, 1, scores).sum(axis=0)
        return Measure("", above[clusters].astype(float), np.full(self.items, float(self.repeats)))


SETTINGS = {
    "12 items, a score, 20 figures": Setting(12, None, figures=20),
    "20 items, rate 30%": Setting(20, 0.3),
    "50 items, rate 10%, 5 repeats, 5 figures": Setting(50, 0.1, repeats=5, figures=5),
    "30 personas of 4 items, rate 30%": Setting(120, 0.3, together=4),
    "200 items, rate 2%, 3 figures": Setting(200, 0.02, figures=3),
    "1,000 items, a score": Setting(1000, None),
}


def failing(setting, trials, worse_by=0.0):
    rng = np.random.default_rng(20)
    return np.mean([min(corrected_p(list(setting.changes(rng, worse_by)))) < 0.05 for _ in range(trials)])


def said_to_be_found(setting):
    """The median of what comparisons of equal versions say that they could have missed."""
    rng = np.random.default_rng(21)
    return np.median([next(setting.changes(rng)).detectable(0, setting.figures) for _ in range(51)])


if __name__ == "__main__":
    for name, setting in SETTINGS.items():
        size = said_to_be_found(setting)
        equal = failing(setting, 2000)
        print(f"| {name} | {equal:.1%} | {size:.2f} | {failing(setting, 500, size):.0%} |")
