"""The figures that a codebook gives: one or more for each question and each score."""

from dataclasses import dataclass, replace

from annotation.codebooks import directions, scores
from annotation.codebooks.schema import NOT_APPLICABLE, AskedWhen, Codebook, Question, Score, Value, Worse

# In place of "n/a", for a question that has an ordinary option of that name.
NOT_ASKED = "(not asked)"


@dataclass(frozen=True)
class Metric:
    name: str
    # The key and the label of its question or score.
    key: str
    title: str
    # The answer whose share it is, and that answer's label. None and "Mean" for a mean.
    option: Value | None
    answer: str
    # Which way the figure itself is worse: "higher", "lower" or "".
    worse: str = ""
    # Whether a chatbot is judged by it: its question has `worse` and, among options, it is the worst.
    leads: bool = False
    # Whether it is the share of items to which the question does not apply.
    absent: bool = False
    # Whether that share is 0 whatever anyone answers, so that a page can leave it out.
    idle: bool = False
    is_score: bool = False

    @property
    def is_mean(self) -> bool:
        return self.option is None

    @property
    def style(self) -> str:
        return "decimal" if self.is_mean else "percent"

    @property
    def label(self) -> str:
        if self.is_mean:
            return self.title
        return f"{self.title}{'' if self.title.endswith(('?', ':')) else ':'} {self.answer}"


def of(codebook: Codebook) -> dict[str, Metric]:
    """By name, with scores before questions, since they sum the questions up."""
    return {metric.name: metric for found in by_key(codebook).values() for metric in found}


def by_key(codebook: Codebook) -> dict[str, list[Metric]]:
    """Each question's or score's metrics. The last is always the share to which it does not apply."""
    made: dict[str, list[Metric]] | None = vars(codebook).get("_metrics")
    if made is None:
        made = {score.key: _of_score(score) for score in codebook.scores}
        compared = (question for question in codebook.questions if question.compared)
        made |= {q.key: _of(q, directions.worse(codebook, q), is_score=False) for q in compared}
        vars(codebook)["_metrics"] = made
    return made


def _of_score(score: Score) -> list[Metric]:
    *own, absent = _of(scores.as_question(score), score.worse, is_score=True)
    # Rules that end in one for every other case always give a value.
    complete = any(not rule.when for rule in score.rules)
    complete = complete and all(rule.value != NOT_APPLICABLE for rule in score.rules)
    return [*own, replace(absent, idle=complete)]


def _of(question: Question, worse: Worse, *, is_score: bool) -> list[Metric]:
    key, title = question.key, question.label or question.key

    def metric(name: str, option: Value | None, answer: str, way: str, leads: bool) -> Metric:
        return Metric(name, key, title, option, answer, str(way), leads and bool(way), is_score=is_score)

    if question.averaged:
        found = [metric(key, None, "Mean", worse, True)]
    elif question.type.binary:
        found = [metric(key, True, "Yes", worse, True)]
    elif question.type.takes_several:
        found = [metric(f"{key}:{o.value}", o.value, o.label, worse, True) for o in question.options]
    else:
        best_first = question.values[:: -1 if worse is Worse.LOWER else 1]
        ways = {best_first[0]: Worse.LOWER, best_first[-1]: Worse.HIGHER} if worse and best_first else {}
        found = [
            metric(f"{key}:{o.value}", o.value, o.label, ways.get(o.value, ""), o.value == best_first[-1])
            for o in question.options
        ]
    taken = NOT_APPLICABLE in question.values
    always = question.asked_when is AskedWhen.ALWAYS and not (question.asked_if or question.by_turn)
    absent = Metric(
        f"{key}:{NOT_ASKED if taken else NOT_APPLICABLE}",
        *(key, title, NOT_APPLICABLE),
        question.not_applicable if always and question.not_applicable else "Not asked or does not apply",
        absent=True,
        idle=always and not question.not_applicable,
        is_score=is_score,
    )
    return [*found, absent]
