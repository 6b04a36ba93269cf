"""A study's pages, under six tabs."""

from typing import NamedTuple

from django.urls import reverse

from annotation.models import Study

# Under each tab, its pages' URL names and labels. The tab opens the first.
TABS = {
    "Progress": {"study": "Overview", "waiting_for": "Waiting for", "stalled": "Stalled"},
    "Items": {
        "items": "All items",
        "imports": "Import",
        "study_sample": "Sample first",
        "held": "Held",
        "role_play_settings": "Role-play",
    },
    "Panel": {"panel": "Clinicians", "onboarding_settings": "Onboarding", "wellbeing": "Wellbeing"},
    "Agreement": {"agreement": "Agreement"},
    "Results": {"study_results": "Findings", "download_page": "Download"},
    "Settings": {"study_settings": "Rules", "study_codebook": "Codebook", "study_state": "Pause or close"},
}
FOR_EVERY_READER = {"study", "agreement", "study_results"}
# A page belongs to the one whose address its own begins with, but for these.
BELONGS_TO = {"delete_study": "study_state"}


class Link(NamedTuple):
    label: str
    href: str
    current: bool


def links(study: Study, *, path: str, url_name: str, manages: bool) -> tuple[list[Link], list[Link]]:
    """The tabs, and the pages under the current one if it has several."""
    hrefs = {
        name: reverse(name, args=[study.slug])
        for pages in TABS.values()
        for name in pages
        if manages or name in FOR_EVERY_READER
    }
    above = [name for name, href in hrefs.items() if path.startswith(href)]
    here = BELONGS_TO.get(url_name) or max(above, key=lambda name: len(hrefs[name]), default=None)
    tabs, under = [], []
    for label, pages in TABS.items():
        offered = [Link(page, hrefs[name], name == here) for name, page in pages.items() if name in hrefs]
        if offered:
            tabs.append(Link(label, offered[0].href, here in pages))
        if here in pages and len(offered) > 1:
            under = offered
    return tabs, under
