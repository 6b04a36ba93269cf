"""The words of an agreement report, in a page."""

from django import template

from annotation import attributes
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section

register = template.Library()
register.filter("named", wording.name_of)
register.filter("members", wording.members_of)
register.filter("chance_basis", wording.chance_basis)
register.filter("attribute_label", attributes.label_of)


@register.filter
def verdict(figures: Section) -> str:
    # Every page loads this module, and most need no NumPy.
    from annotation.statistics.sentences import verdict_on

    return verdict_on(figures)


@register.filter
def questions(report: Section) -> list[tuple[str, Section]]:
    return [(key, report["questions"][key]) for key in report["question_order"]]
