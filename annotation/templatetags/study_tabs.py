from typing import Any

from django import template

from annotation.models import Study
from annotation.studies import tabs

register = template.Library()


@register.inclusion_tag("studies/tabs.html", takes_context=True)
def study_tabs(context: template.Context, study: Study) -> dict[str, Any]:
    request, manages = context["request"], context["can"]["manage_studies"]
    found = tabs.links(study, path=request.path, url_name=request.resolver_match.url_name, manages=manages)
    return dict(zip(("tabs", "pages"), found, strict=True))
