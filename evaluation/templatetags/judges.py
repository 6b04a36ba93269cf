from django import template

from evaluation import protocols
from evaluation.models import Judge, Run
from evaluation.protocols.base import Protocol
from evaluation.reports.report import codebook_facts

register = template.Library()
register.filter("codebook", codebook_facts)


@register.filter
def has_judges(run: Run) -> bool:
    return Judge.objects.filter(run=run).exists()


@register.filter
def test_title(name: str) -> str:
    return protocols.named(name).title


@register.filter
def traits(name: str) -> dict[str, str]:
    """Of the protocol of this name. A template would try to call the class."""
    protocol: type[Protocol] = protocols.named(name)
    keys = ("judged", "tests_models", "answer_heading", "label_heading", "prompt_note", "position_style")
    return {key: getattr(protocol, key) for key in keys}
