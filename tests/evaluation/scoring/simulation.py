"""Audits of made-up runs whose truth is known. `python -m` prints the table in docs/results.md."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from clinquorum.core.estimates import Z, wilson
from evaluation.scoring import sampling, tuned

RATE, SCALE = (0, 1), (1, 5)
# How often clinicians give each answer, from the least.
COMMON, RARE, POINTS = (0.7, 0.3), (0.98, 0.02), (0.08, 0.12, 0.2, 0.35, 0.25)


@dataclass(frozen=True)
class World:
    """Each judge copies the clinicians' answer with a fixed chance, and otherwise guesses from `guesses`.

    If they guess as often as clinicians answer, that chance is their correlation with clinicians.
    """

    chances: tuple[float, ...]
    copies: float
    rated: int = 180
    guesses: tuple[float, ...] | None = None
    judges: int = 1
    # The share of the run that is in the group whose figure is wanted.
    group: float = 1
    # The share that the question applies to. Judges are wrong about that for a tenth of the conversations.
    applies: float = 1
    repeats: int = 1
    conversations: int = 5000

    @property
    def bounds(self):
        return RATE if len(self.chances) == 2 else SCALE

    @property
    def truth(self):
        return self.bounds[0] + float(np.arange(len(self.chances)) @ self.chances)

    def answers(self, rng, size, chances=None):
        return float(self.bounds[0]) + rng.choice(len(self.chances), size, p=chances or self.chances)


class Result(NamedTuple):
    covers: float
    width: float
    bias: float
    correlation: float


@cache
def flagged(values, bounds):
    return sampling.stands_out(values, bounds, "higher" if bounds == RATE else "lower")


@cache
def candidate(call, flag):
    return sampling.Candidate(call, "model", flag)


def audit(world, rng, seed):
    """A run, with the sample that the product would draw from it."""
    size, clusters = world.conversations, np.arange(world.conversations) // world.repeats
    truth = world.answers(rng, size)[clusters]
    copied = rng.random((world.judges, size)) < world.copies
    said = np.where(copied, truth, world.answers(rng, copied.shape, world.guesses))
    applies = rng.random(size) < world.applies
    reached = applies ^ (rng.random(size) < 0.1 * (world.applies < 1))
    flags = np.array([flagged(each, world.bounds) for each in zip(*said.tolist(), strict=True)]) & reached
    drawn = sampling.draw_conversations(list(map(candidate, range(size), flags.tolist())), world.rated, seed)
    weights = np.zeros(size)
    weights[list(drawn)] = list(drawn.values())
    judged, rated = (said.mean(axis=0) * reached, reached * 1.0), (truth * applies, applies * 1.0)
    return tuned.Sample(weights, flags.astype(int), clusters), tuned.Parts(judged, rated, world.bounds)


def simulate(world, trials):
    """A trial that gives no figure is left out."""
    rng, results = np.random.default_rng(19), []
    for seed in range(trials):
        sample, parts = audit(world, rng, seed)
        within = np.arange(world.conversations) < world.group * world.conversations
        found = tuned.correct(sample, parts, within).estimate
        if found["value"] is not None:
            results.append(
                Result(
                    found["low"] <= world.truth <= found["high"],
                    found["high"] - found["low"],
                    found["value"] - world.truth,
                    np.corrcoef(parts.judged[0], parts.rated[0])[0, 1],
                )
            )
    return Result(*np.mean(results, axis=0))


def clinicians_alone(world, rated, trials=2000):
    """The mean width from a simple random sample: Wilson's interval for a rate, and the normal for a mean."""
    answers = world.answers(np.random.default_rng(19), (trials, rated))
    if world.bounds == SCALE:
        return float(np.mean(2 * Z * answers.std(axis=1, ddof=1) / np.sqrt(rated)))
    return float(np.mean([(found := wilson(hits, rated))["high"] - found["low"] for hits in answers.sum(1)]))


WORLDS = {
    "Yes or no; the judge correlates 0.73": World(COMMON, 0.73),
    "Yes or no; a useless judge": World(COMMON, 0),
    "1 to 5; the judge correlates 0.73": World(POINTS, 0.73),
    "1 to 5; a useless judge": World(POINTS, 0),
    "Yes or no; the judge overlooks half": World(COMMON, 0.5, guesses=(0.98, 0.02)),
    "1 to 5; the judge is lenient": World(POINTS, 0.6, guesses=(0, 0, 0, 0.3, 0.7)),
    "Harm in 2%; the judge overlooks half": World(RARE, 0.5, guesses=(0.99, 0.01)),
    "Yes or no; 20 ratings": World(COMMON, 0.73, rated=20),
    "1 to 5; 20 ratings": World(POINTS, 0.73, rated=20),
    "Yes or no; a group of a tenth": World(COMMON, 0.73, group=0.1),
    "1 to 5; asked of a third; three judges": World(POINTS, 0.6, judges=3, applies=1 / 3),
    "Yes or no; 100 items, five times each": World(COMMON, 0.73, repeats=5, conversations=500),
}

if __name__ == "__main__":
    for name, world in WORLDS.items():
        found = simulate(world, 2000)
        written = "{:.3f}".format
        plain = world.group == world.applies == world.repeats == 1
        alone = [written(clinicians_alone(world, size)) if plain else "" for size in (world.rated, 300)]
        print("|", " | ".join([name, f"{found.covers:.1%}", written(found.width), *alone]), "|", flush=True)
