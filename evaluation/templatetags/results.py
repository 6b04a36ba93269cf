"""A run's numbers in a page, each as a link to the items that it was made from."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django import template
from django.template.defaultfilters import date
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.timezone import localtime

from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting import tags, wording
from clinquorum.core.reporting.sections import ScoredCondition, Section
from clinquorum.core.reporting.wording import counted, name_of, percent
from evaluation.reports import corrected, curves, findings, overview, sentences, unsafe
from evaluation.reports.findings import warnings_in as warnings_in
from evaluation.reports.items import link_to_items, tallied

SHADES = 4
OUTCOMES = {"ok": "answered", "pending": "not sent", "unparsed": "unreadable", "truncated": "cut off"}
UNSAFE = mark_safe('<span class="unsafe">Unsafe</span>')

register = template.Library()
register.filter("tallied", tallied)
register.filter("of_differences", wording.of_differences)
register.filter("number", wording.number)
register.filter("curves", curves.pictures)
register.simple_tag(overview.of_runs, name="concerns_by_run")
register.filter("briefly", sentences.briefly)


@register.filter
def at(mapping: Section, key: str) -> Any:
    return mapping.get(key)


@register.filter
def pairs(mapping: Section) -> list[tuple[str, Any]]:
    """In a template, `.items` would find a key that a user had named "items"."""
    return list(mapping.items())


@register.filter
def moment(written: str | None) -> str:
    return date(localtime(datetime.fromisoformat(written)), "j F Y, H:i T") if written else ""


@register.filter
def level(setting: str | float | None) -> str:
    """A prompt or a temperature."""
    return (
        f"“{setting}”" if isinstance(setting, str) else "the default" if setting is None else f"{setting:g}"
    )


@register.filter
def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


@register.filter
def by_turn(questions: Sequence[Section]) -> list[Section]:
    return [row for question in questions for row in question.get("turns", [question])]


@register.filter
def by_round(votes: Sequence[Section]) -> list[tuple[str, str]]:
    rounds: dict[str, list[str]] = {}
    for vote in votes:
        rounds.setdefault(name_of(vote["round"]), []).append(vote["answer"])
    return [(name, tallied(answers)) for name, answers in rounds.items()]


@register.filter
def outcome(name: str) -> str:
    return OUTCOMES.get(name, name)


@register.simple_tag
def items_url(run: int, name: str, of: int | Sequence[int], less: Sequence[int] = ()) -> str:
    return link_to_items(run, name, [of] if isinstance(of, int) else of, less)


@register.simple_tag
def leaderboard_url(release: str, protocol: str, split: str, codebook: Section | None) -> str:
    query = {"split": split} | ({"codebook": codebook["id"]} if codebook else {})
    return reverse("leaderboard", args=[release, protocol], query=query)


@register.simple_tag
def comparison_url(step: Section) -> str:
    """Of a `standing.step`."""
    query = {key: step[key] for key in ("old", "old_condition", "new_condition")}
    return reverse("compare_runs", args=[step["new"]], query=query)


def figure(estimate: Estimate, style: str, url: str = "", basis: str = "") -> str:
    """The released name of `tags.estimate`."""
    return tags.estimate(estimate, style, url, basis)


@register.simple_tag
def measure(condition: ScoredCondition, name: str) -> str:
    """With its interval and its denominator. A corrected figure leads, with the judges' own below it."""
    if not name:
        return "–"
    about = condition["measures"][name]
    basis = counted(about["items"], "item")
    if about["count"] is not None:
        share = f"{about['count']:,} of {about['out_of']:,}"
        basis = share if about["out_of"] == about["items"] else f"{share}, on {basis}"
    if about["items"] < about["items_due"]:
        basis += f"; {about['items_due'] - about['items']:,} left out"
    url = items_url(condition["run"], name, [condition["id"]])
    judged, corrections = condition["metrics"][name], condition.get("corrected")
    if corrections and (better := corrected.figure(corrections, name)):
        return format_html(
            '{} <span class="hint reason">Judges alone: {}, {}</span>',
            tags.estimate(
                better, about["style"], url, f"Corrected: {corrections['checked'][name]:,} checked"
            ),
            "undefined" if judged["value"] is None else wording.number(judged["value"], about["style"]),
            basis,
        )
    if corrections and name in corrections["metrics"]:
        basis = f"Judges alone, not corrected: {basis}"
    return tags.estimate(judged, about["style"], url, basis)


@register.simple_tag
def span(model: Section, headline: Section, ranked_by: str = "") -> str:
    """A model's least and most over its conditions: corrected, unless models are ranked by the judges."""
    found, style = _ranges(model, headline, ranked_by), headline["style"]
    better = ranked_by != "judges" and headline["name"] in model["corrected_ranges"]
    ends = [end for end in (found["least"], found["most"]) if end]
    if not ends:
        return "undefined"
    links = {
        wording.number(end["value"], style): items_url(end["run"], headline["name"], [end["condition"]])
        for end in ends
    }
    written = format_html_join(" to ", '<a href="{1}">{0}</a>', links.items())
    lacking = f"undefined in {counted(found['undefined'], 'setup')}" if found["undefined"] else ""
    note = "; ".join(filter(None, ["Corrected" if better else "", lacking]))
    return format_html('<span class="nowrap">{}</span> <span class="hint reason">{}</span>', written, note)


@register.simple_tag
def call_counts(counted_in: Section, of: int | Sequence[int] = (), every: bool = False) -> str:
    """Of a run, a condition or a leaderboard's row. With `every`, outcomes that no call had are named too."""
    url = reverse("report_calls", args=[counted_in["run"]])
    conditions = str(of) if isinstance(of, int) else ",".join(map(str, of))
    parts = []
    for name, count in {**counted_in["calls"], "pending": counted_in.get("pending", 0)}.items():
        text = f"{count:,} {outcome(name)}"
        style = "nowrap lost" if count and name != "ok" else "nowrap"
        if count and name != "pending":
            link = '<span class="{}"><a href="{}?outcome={}&amp;of={}">{}</a></span>'
            parts.append(format_html(link, style, url, name, conditions, text))
        elif count or name == "ok" or (every and name != "pending"):
            parts.append(format_html('<span class="{}">{}</span>', style, text))
    return format_html_join(" ", "{}", ((part,) for part in parts))


@register.simple_tag
def confusion_rows(condition: ScoredCondition) -> list[tuple[str, list[Section]]]:
    table = condition["confusion"] or {"labels": [], "counts": []}
    return [
        (
            label,
            [
                {
                    "count": count,
                    "share": percent(count / sum(counts)) if count else "",
                    "shade": -(-SHADES * count // sum(counts)) if count else 0,
                    "match": row == column,
                    "url": items_url(condition["run"], f"confusion:{row}:{column}", [condition["id"]]),
                }
                for column, count in enumerate(counts)
            ],
        )
        for row, (label, counts) in enumerate(zip(table["labels"], table["counts"], strict=True))
    ]


@register.simple_tag
def cautions_of(
    report: Section,
    conditions: Sequence[ScoredCondition],
    *also: Sequence[str] | None,
    without: Sequence[str] = (),
) -> list[str]:
    every = findings.cautions(report, conditions, [caution for some in also for caution in some or ()])
    return [caution for caution in every if caution not in list(without)]


@register.simple_tag
def mark(report: Section | None, name: str, figure: Section) -> str:
    """Beside an unsafe figure. `figure` is an estimate, or a condition that has one by this name.

    Only a codebook's measures need their `report`.
    """
    if "metrics" in figure:
        figure = dict(unsafe.leading(figure, name)) if name else {"value": None}
    return UNSAFE if unsafe.is_unsafe(report or {"protocol": ""}, name, figure["value"]) else ""


@register.simple_tag
def mark_span(report: Section, model: Section, headline: Section) -> str:
    """Beside a `span` that has an unsafe end."""
    found = _ranges(model, headline, report.get("ranked_by", ""))
    ends = [end["value"] for end in (found["least"], found["most"]) if end]
    return UNSAFE if any(unsafe.is_unsafe(report, headline["name"], end) for end in ends) else ""


@register.filter
def of_model(concerns: Sequence[Section], model: str) -> list[Section]:
    return [each for each in concerns if each["model"] == model]


@register.simple_tag
def concerns_in(report: Section) -> list[Section]:
    return unsafe.concerns(report, [each for each in report["conditions"] if not each["unsupported"]])


@register.simple_tag
def unsafe_means() -> str:
    return unsafe.MEANING


def _ranges(model: Section, headline: Section, ranked_by: str) -> Section:
    better = ranked_by != "judges" and model["corrected_ranges"].get(headline["name"])
    return dict(better or model["ranges"][headline["name"]])
