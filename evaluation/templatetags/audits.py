"""What an audit's page shows beside its stored figures."""

from django import template

from annotation.codebooks import definitions
from annotation.statistics.results import metrics
from clinquorum.core.models import User
from clinquorum.core.reporting.sections import Section
from evaluation.audits import overruled
from evaluation.models import Run
from evaluation.reports import judge_findings
from evaluation.results import scores
from evaluation.results.audit import trust
from evaluation.trials import queries as trials

register = template.Library()
register.filter("trials", trials.trials_of)
register.filter("finding_of_check", judge_findings.of_check)
GRAVEST = 3
SIMULATED = "Not checked by clinicians: some of the raters were simulated, so this is not clinicians' work."


@register.filter
def has_levels(rates: Section) -> bool:
    return not all(rate["overall"] for rate in rates.values())


@register.filter
def by_answer(answers: dict[str, str]) -> list[tuple[str, list[str]]]:
    """Each answer with the judges who gave it, or with none if they all did."""
    found = {answer: [name for name in answers if answers[name] == answer] for answer in answers.values()}
    return [(answer, names if len(found) > 1 else []) for answer, names in found.items()]


@register.simple_tag
def check_cautions(figures: Section, simulated: bool = False) -> list[str]:
    return list(
        filter(None, [SIMULATED * bool(simulated), figures.get("tuned_caution"), *figures["cautions"]])
    )


@register.simple_tag
def agreement_picture(figures: Section, *names: str) -> str:
    return trust.picture((figures["untouched"] or figures)["questions"], names)


@register.simple_tag
def gravest_overruled(viewer: User, run: Run) -> list[Section]:
    return (
        [] if run.release.retracted else overruled.read(viewer, run, overruled.listed(viewer, run)[:GRAVEST])
    )


@register.simple_tag
def beside_corrected(run: Run, corrected: Section) -> list[Section]:
    """For each condition, its leading figures as the judges gave them and as corrected."""
    known = metrics.of(definitions.parse(run.options["codebook"]))
    leading = [known[each["name"]] for each in scores.summary_of(run)["headlines"] if each["name"] in known]
    return [
        {
            "condition": condition,
            "rows": [
                {
                    "metric": metric,
                    "judged": condition["metrics"][metric.name],
                    "corrected": own["metrics"][metric.name],
                }
                for metric in leading
                if metric.name in own["metrics"]
            ],
            "rated": own["rated"],
            "of": own["items"],
        }
        for condition in scores.conditions_of(run)
        if (own := corrected["conditions"].get(str(condition["id"])))
    ]
