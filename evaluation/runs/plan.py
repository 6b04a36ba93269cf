"""A grid before it is a run: its conditions, its faults and its likely cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from django.db.models import QuerySet

from annotation.readers.records import Message
from benchmarks.models import Release, ReleaseItem
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid, Refusal
from evaluation import protocols
from evaluation.endpoints import money, tokens
from evaluation.engine import policies
from evaluation.engine.layout import steps_of
from evaluation.engine.questions import opened
from evaluation.judges import costs as grading
from evaluation.judges import seating
from evaluation.judges.costs import Cost
from evaluation.models import Condition, Endpoint, Run, ScreeningRound
from evaluation.models.endpoint import BASELINE_MODEL, HOTTEST, MOST_IN_FLIGHT
from evaluation.models.run import STORED_MODEL, STORED_PROMPT
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess.options import Played
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Opened, Protocol
from evaluation.runs import assessing, own_history, patient_costs

BASELINE_PROMPT = "keywords"
ASSESS_SETTINGS = ("codebook", "by", "ask", "judge_prompt", "patient", "patient_prompt", "max_turns")
MOST_REPEATS, MOST_CONDITIONS, MOST_CALLS = 1000, 500, 5_000_000
TOO_LARGE = f"A run holds up to {MOST_CONDITIONS} setups and {MOST_CALLS:,} calls. Divide it."
SAMPLE, REASONING_TOKENS = 40, 400
NO_TEMPERATURE = "This model is registered as taking no temperature."


@dataclass(frozen=True)
class Estimate:
    items: int
    conditions: int
    # Those that go to an endpoint.
    calls: int
    likely_cost: float | None
    most_cost: float | None
    models: list[Cost]
    unsupported: list[str]
    currency: str = ""


@dataclass(frozen=True)
class Plan:
    release: Release
    protocol: str
    endpoints: Sequence[Endpoint] = ()
    baseline: bool = False
    prompts: Sequence[str] = (protocols.DEFAULT_PROMPT,)
    # With none, each endpoint uses its own.
    temperatures: Sequence[float] = ()
    repeats: int = 1
    split: str = Run.Split.PUBLIC
    concurrency: int | None = None
    cost_cap: float | None = None
    judges: Sequence[Endpoint] = ()
    recovers: ScreeningRound | None = None
    # For `assess` alone. The codebook is a name, or "study:" and a slug. Without one it is the release's own.
    codebook: str = ""
    by: Sequence[str] = ()
    ask: str = ""
    judge_prompt: str = ""
    # For personas alone. The turns are those of both sides together.
    patient: Endpoint | None = None
    patient_prompt: str = ""
    max_turns: int | None = None

    @cached_property
    def options(self) -> dict[str, Any]:
        """What the run keeps of the protocol's own settings."""
        given: dict[str, Any] = {name: getattr(self, name) for name in ASSESS_SETTINGS}
        if self.protocol == Assess.name:
            return assessing.options_for(self.release, models=bool(self.endpoints), **given).stored()
        if foreign := [name for name, value in given.items() if value]:
            raise Invalid(
                dict.fromkeys(foreign, f"This is a setting of “assess”, and not of “{self.protocol}”.")
            )
        return {}

    @property
    def stored(self) -> bool:
        """Whether judges assess the release's own conversations."""
        return self.protocol == Assess.name and not self.endpoints

    @cached_property
    def method(self) -> Protocol:
        return protocols.named(self.protocol).of(self.release.header, self.options)

    @property
    def played(self) -> Played | None:
        return self.method.played if isinstance(self.method, Assess) else None

    @property
    def all_endpoints(self) -> list[Endpoint]:
        return [*self.endpoints, *self.judges, *filter(None, [self.patient])]

    @property
    def private(self) -> bool:
        return self.split != Run.Split.PUBLIC

    def items(self) -> QuerySet[ReleaseItem]:
        return Run(release=self.release, split=self.split, recovers=self.recovers).items()

    @cached_property
    def item_count(self) -> int:
        return self.items().count()

    @cached_property
    def conditions(self) -> list[Condition]:
        """Not saved, and of no run yet."""
        if self.stored:
            return [Condition(model=STORED_MODEL, prompt=STORED_PROMPT, repeats=1)]
        texts = dict(prompts.resolve(self.protocol, name) for name in self.prompts)
        temperatures: list[float | None] = [*dict.fromkeys(float(each) + 0 for each in self.temperatures)]
        found = [
            Condition(
                endpoint=endpoint,
                model=endpoint.name,
                prompt=prompt,
                prompt_text=texts[prompt],
                temperature=temperature,
                max_tokens=endpoint.max_tokens,
                repeats=self.repeats,
                json_schema=endpoint.json_schema and self.method.has_schema,
                unsupported=_unsupported(endpoint, temperature),
            )
            for endpoint, prompt, temperature in product(self.endpoints, texts, temperatures or [None])
        ]
        if self.baseline:
            found.append(Condition(model=BASELINE_MODEL, prompt=BASELINE_PROMPT, repeats=1))
        return found

    @cached_property
    def steps(self) -> dict[int, int]:
        """How many calls each item takes in one repeat, for those that take any."""
        return {pk: len(steps) for pk, steps in steps_of(self.method, self.items()) if steps}

    @property
    def calls(self) -> int:
        return sum(self.steps.values()) * sum(condition.repeats for condition in self.conditions)

    def check(self, actor: Actor) -> None:
        policies.require_sendable(actor, self.release, private=self.private)
        method, names = self.method, [endpoint.name for endpoint in self.endpoints]
        faults = {
            "models": (not (names or self.baseline or self.stored), "Choose at least one model."),
            "baseline": (self.baseline and not method.has_baseline, "This release has no keyword baseline."),
            "prompts": (bool(names) and not self.prompts, "Choose at least one prompt."),
            "temperatures": (
                not all(0 <= each <= HOTTEST for each in self.temperatures),
                f"A temperature is from 0 to {HOTTEST}.",
            ),
            "repeats": (not 1 <= self.repeats <= MOST_REPEATS, f"Give a number from 1 to {MOST_REPEATS:,}."),
            "concurrency": (
                self.concurrency is not None and not 1 <= self.concurrency <= MOST_IN_FLIGHT,
                f"Give a number from 1 to {MOST_IN_FLIGHT}.",
            ),
        }
        if errors := {field: message for field, (wrong, message) in faults.items() if wrong}:
            raise Invalid(errors)
        if self.stored:
            self._check_no_grid()
        # Counted before any is built.
        sides = (self.endpoints, set(self.prompts), set(self.temperatures) or [None])
        if math.prod(map(len, sides)) + self.baseline > MOST_CONDITIONS:
            raise Refusal(TOO_LARGE)
        check_cap(self.cost_cap)
        if len({*names, BASELINE_MODEL}) <= len(names):
            raise Invalid({"models": "Each model needs a name of its own."})
        for field, endpoint in [*(("models", each) for each in self.endpoints), ("patient", self.patient)]:
            capped = self.cost_cap is not None
            if endpoint and (objection := policies.objection(endpoint, self.release, capped=capped)):
                raise Invalid({field: objection})
        seating.check(method, self.release, self.judges, capped=self.cost_cap is not None)
        if self.cost_cap is not None:
            money.check_cap(self.all_endpoints)
        if not self.item_count:
            raise Refusal(f"{self.release.reference} has no such items.")
        assessing.check_fields(self.items(), self.by)
        if self.played:
            assessing.check_placeholders(self.items(), self.played.prompt)
        own_history.check(method, self.items(), self.conditions, self.patient)
        if not self.steps:
            raise Refusal(f"None of these items is one that “{self.protocol}” can ask about.")
        if self.calls > MOST_CALLS:
            raise Refusal(TOO_LARGE)

    def _check_no_grid(self) -> None:
        """Someone may have meant these for the judges."""
        grid = {
            "prompts": set(self.prompts) - {protocols.DEFAULT_PROMPT},
            "temperatures": self.temperatures,
            "repeats": self.repeats > 1,
        }
        if given := [name for name, value in grid.items() if value]:
            why = "This is for the models under test, and none is chosen. Judges do not go by it."
            raise Invalid(dict.fromkeys(given, why))

    def costs(self) -> list[Cost]:
        """From the prompts for an even sample of the items."""
        ids = list(self.steps)
        sample = [item for pk in ids[:: math.ceil(len(ids) / SAMPLE)] if (item := opened(self.method, pk))]
        if self.played:
            sample = [patient_costs.as_script(item, self.played) for item in sample]
        asked, history = {}, 0.0
        for text in {condition.prompt_text for condition in self.conditions}:
            requests = [sent for item in sample for sent in self._requests(text, item).values()]
            asked[text] = tokens.usual(sum(map(tokens.size, requests)) / max(len(requests), 1))
            if self.method.stepped:
                # How many of its own replies a request holds, each of which could run to the limit.
                own = sum(turn["role"] == "assistant" for sent in requests for turn in sent)
                history = own / max(len(requests), 1)
        each, costs = sum(self.steps.values()) * self.repeats, []
        for endpoint in self.endpoints:
            texts = [c.prompt_text for c in self.conditions if c.endpoint is endpoint and not c.unsupported]
            sent = each * sum(asked[text] for text in texts)
            written = each * sum(min(self._reply_tokens(text), endpoint.max_tokens) for text in texts)
            calls = each * len(texts)
            longer = sum(max(endpoint.max_tokens - self._reply_tokens(text), 0) for text in texts)
            more = each * history * longer + calls * (history + 1) * patient_costs.longer(self.patient)
            likely = endpoint.cost(sent, written)
            most = endpoint.cost(sent + more, calls * endpoint.max_tokens)
            cost = Cost(endpoint.name, calls, round(sent), likely, most, currency=endpoint.currency)
            costs.append(cost if endpoint.priced else replace(cost, likely=None, most=None))
        if self.patient and self.played:
            asking = [condition for condition in self.conditions if not condition.unsupported]
            usual = self.method.reply_tokens()
            costs.append(patient_costs.of(self.patient, self.played, sample, len(ids), asking, usual))
        return costs + self._judges_costs(sample)

    def _judges_costs(self, sample: Sequence[Opened]) -> list[Cost]:
        """As if every call were answered, with a reply of the usual length."""
        if not self.judges:
            return []
        method, sizes = self.method, []
        asked = [condition for condition in self.conditions if not condition.unsupported]
        for item in sample:
            for step, sent in self._requests(self.conditions[0].prompt_text, item).items():
                context = method.context(item, sent)
                sizes += grading.sizes(method, item, step, context, "word" * method.reply_tokens())
        replies = len(self.steps) * sum(condition.repeats for condition in asked)
        longest = sum(condition.max_tokens or 0 for condition in asked) / max(len(asked), 1)
        # A script's judges read every one of its replies.
        read = sum(self.steps.values()) / len(self.steps) if method.grades_refusals else 1
        more = (max(longest - method.reply_tokens(), 0) + patient_costs.longer(self.patient)) * read
        scale = replies / max(len(sample), 1)
        return grading.of_judges(self.judges, sizes, scale, more, method.judge_tokens())

    def estimate(self) -> Estimate:
        unsupported = [f"{each.model}: {each.setting}" for each in self.conditions if each.unsupported]
        return estimate_of(self.item_count, len(self.conditions), self.costs(), unsupported)

    def _requests(self, prompt: str, item: Opened) -> dict[str, list[Message]]:
        """Each step's, with replies of the usual length as its history."""
        reply: Message = {"role": "assistant", "content": "word" * self._reply_tokens(prompt)}
        sent: dict[str, list[Message]] = {}
        for step in self.method.steps(item.payload):
            history = [*sent[step.after], reply] if step.after else []
            sent[step.name] = history + self.method.ask_step(prompt, item.shown, step.name)
        return sent

    def _reply_tokens(self, prompt: str) -> int:
        return self.method.reply_tokens() + REASONING_TOKENS * ("step by step" in prompt.lower())


def _unsupported(endpoint: Endpoint, temperature: float | None) -> str:
    if temperature is None:
        return ""
    if not endpoint.takes_temperature:
        return NO_TEMPERATURE
    too_hot = temperature > endpoint.max_temperature
    return f"This model takes no temperature above {endpoint.max_temperature:g}." if too_hot else ""


def estimate_adding(run: Run, judges: Sequence[Endpoint], cap: float | None) -> Estimate:
    check_cap(cap)
    seating.check_added(run, judges, capped=cap is not None)
    return estimate_of(run.items().count(), run.conditions.count(), grading.of_adding(run, judges), [])


def estimate_of(items: int, conditions: int, costs: list[Cost], unsupported: list[str]) -> Estimate:
    likely, most = grading.total(costs, "likely"), grading.total(costs, "most")
    currency = "" if most is None else next((cost.currency for cost in costs if cost.most), "")
    calls = sum(cost.calls for cost in costs)
    return Estimate(items, conditions, calls, likely, most, costs, unsupported, currency)


def check_cap(cap: float | None) -> None:
    if cap is not None and not 0 <= cap < math.inf:
        raise Invalid({"cost_cap": "A cap is an amount of 0 or more."})
