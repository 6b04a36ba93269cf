"""The forms that judges filled in, with their explanations, for those who may see the items."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from annotation.codebooks import questionnaire, scores
from annotation.statistics.results import groups, metrics
from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from evaluation.engine.questions import graded_outcomes
from evaluation.models import Call, Judge, Run
from evaluation.outcomes import Outcome
from evaluation.protocols.assess.protocol import Assess
from evaluation.reports import judge_calls
from evaluation.results import assessed
from evaluation.results.assessed import Assessed
from evaluation.results.loading import protocol_of
from evaluation.results.verdicts import panel_of

CHUNK = 200
NOT_ASKED = "Not asked"
COLUMNS = ("item", "model", "prompt", "temperature", "repeat", "judge", "outcome")


def matching(run: Run, calls: QuerySet[Call], show: str) -> list[int]:
    """Of these tested calls, those whose conversations went to the judges."""
    if not show:
        judged = calls.filter(subject=None, step="", outcome__in=graded_outcomes(protocol_of(run)))
        return list(judged.order_by("id").values_list("id", flat=True))

    found = assessed.of_run(run, calls)
    return [each.call for each in found if (_disputed(each) if show == "split" else not each.counted)]


def gravest_disputes(run: Run, calls: QuerySet[Call]) -> list[int]:
    """First those where only some judges gave a leading question's worst answer, then by how much differs."""
    protocol = protocol_of(run)
    assert isinstance(protocol, Assess)
    codebook = protocol.codebook
    worst = [metric for metric in metrics.of(codebook).values() if metric.leads and not metric.is_mean]

    def gives(answers: Mapping[str, Any], metric: metrics.Metric) -> bool:
        answer = answers.get(metric.key)
        return metric.option in ([answer] if metric.is_score else codebook.by_key[metric.key].chosen(answer))

    def gravity(each: Assessed) -> list[int]:
        asked = questionnaire.of(codebook, each.roles)
        forms = [{**form, **scores.of(asked, form)} for form in each.forms if form is not None]
        keys = {key for form in forms for key in form}
        differing = sum(any(form.get(key) != forms[0].get(key) for form in forms) for key in keys)
        return [*(len({gives(form, metric) for form in forms}) for metric in worst), differing]

    disputed = filter(_disputed, assessed.of_run(run, calls))
    return [each.call for each in sorted(disputed, key=gravity, reverse=True)]


def _disputed(each: Assessed) -> bool:
    given = [form for form in each.forms if form is not None]
    return any(form != given[0] for form in given)


class Reader:
    """Give it calls whose items the viewer has been allowed."""

    def __init__(self, viewer: Actor, run: Run, *, with_request: bool = False) -> None:
        protocol = protocol_of(run)
        assert isinstance(protocol, Assess)
        self.viewer, self.run, self.protocol, self.with_request = viewer, run, protocol, with_request
        self.codebook, self.judges = protocol.codebook, panel_of(run)

    def rows(self, keys: Iterable[int]) -> list[Section]:
        """A row for each conversation, with every judge's form."""
        calls = Call.objects.filter(pk__in=list(keys))
        tested = calls.select_related("item", "condition").defer("item__payload").in_bulk()
        access.record_reading(self.viewer, {call.item.source_id for call in tested.values()})
        made = defaultdict(list)
        judged = Call.objects.filter(subject__in=list(tested)).select_related(
            "exchange__messages__like", "endpoint"
        )
        for call in judged.order_by("id"):
            made[call.subject_id, call.condition_id].append(call)
        rows = []
        for each in assessed.of_run(self.run, calls):
            call, seats = tested[each.call], zip(self.judges, each.forms, strict=True)
            verdicts = [self._verdict(j, each.roles, form, made[each.call, j.pk]) for j, form in seats]
            rows.append(
                {
                    "item": call.item.external_id,
                    "position": call.item.position,
                    "call": call.pk,
                    "condition": call.condition_id,
                    **{k: getattr(call.condition, k) for k in ("model", "setting", "prompt", "temperature")},
                    "repeat": call.repeat,
                    "groups": {
                        field: groups.texts_of(groups.value_in(each.metadata, field))
                        for field in self.protocol.options.by
                    },
                    "questions": self._side_by_side(each.roles, verdicts),
                    "verdicts": verdicts,
                }
            )
        return rows

    def conversations(self, keys: Iterable[int]) -> list[Section]:
        """The same, with the messages as the judges saw them."""
        words, rows = assessed.Reader(self.run), self.rows(keys)
        seen = [words.conversation(row["call"]) for row in rows]
        return [
            row | {"messages": each.messages if each else []} for row, each in zip(rows, seen, strict=True)
        ]

    def table(self, keys: Sequence[int]) -> Iterator[Iterable[object]]:
        """A row for each conversation and judge. Prefixes keep a user's names apart from the fixed ones."""
        fields = self.protocol.options.by
        named = [*(f"group:{field}" for field in fields), *(f"answer:{key}" for key in self._titles)]
        yield (*COLUMNS, *named, "explanation", "cause")
        for start in range(0, len(keys), CHUNK):
            for row in self.rows(keys[start : start + CHUNK]):
                for verdict in row["verdicts"]:
                    given = (verdict["form"] or {}) | verdict["scores"]
                    yield (
                        *((row | verdict)[key] for key in COLUMNS),
                        *("; ".join(row["groups"][field]) for field in fields),
                        *(_cell(given.get(key)) for key in self._titles),
                        *(verdict["explanation"], verdict["cause"]),
                    )

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {key: found[0].title for key, found in metrics.by_key(self.codebook).items()}

    def _verdict(self, judge: Judge, roles: str, form: Any, calls: Sequence[Call]) -> Section:
        read = [
            {"key": call.statement}
            | judge_calls.described(self.protocol, call, with_request=self.with_request)
            for call in calls
        ]
        lacking = next((call for call in read if call["outcome"] != Outcome.OK), None)
        lacking = lacking or {"outcome": Outcome.PENDING.value, "cause": ""}
        # Where each question has a call of its own, it has an explanation of its own.
        explained = [
            f"({self._titles[call['key']]}) {call['explanation']}" if len(read) > 1 else call["explanation"]
            for call in read
            if call["explanation"]
        ]
        return {
            "judge": judge.model,
            "outcome": lacking["outcome"] if form is None else Outcome.OK.value,
            "cause": lacking["cause"] if form is None else "",
            "form": form,
            "scores": {} if form is None else scores.of(questionnaire.of(self.codebook, roles), form),
            "explanation": "\n".join(explained),
            "calls": read,
        }

    def _side_by_side(self, roles: str, verdicts: Sequence[Section]) -> list[Section]:
        """Each score and question, with every judge's answer in words. It is empty without a form."""
        form, by_key = questionnaire.of(self.codebook, roles), {s.key: s for s in self.codebook.scores}

        def in_words(key: str, verdict: Section) -> str:
            if verdict["form"] is None:
                return ""
            if key in by_key:
                return by_key[key].in_words(verdict["scores"][key])
            answer = verdict["form"].get(key)
            return NOT_ASKED if answer is None else form.in_words(self.codebook.by_key[key], answer)

        said = {key: [in_words(key, verdict) for verdict in verdicts] for key in self._titles}
        return [
            {
                "key": key,
                "question": self._titles[key],
                "answers": answers,
                "split": len({*answers} - {""}) > 1,
            }
            for key, answers in said.items()
            if {*answers} - {"", NOT_ASKED}
        ]


def _cell(answer: Any) -> object:
    return json.dumps(answer, ensure_ascii=False) if isinstance(answer, dict | list) else answer
