"""Every list and dashboard at 50,000 items, and whether it makes more queries there than at 5,000."""

import statistics
from functools import partial

from tests.speed.served.inside import SLUG
from tests.speed.served.rows import Row, ms, timed

STUDY, DRAFT = f"/studies/{SLUG}/", "/releases/drafts/{draft}/"
# Each row of the table gives the slowest of its pages.
PAGES = {
    "Home": [("admin", "/"), ("ahead", "/"), (0, "/")],
    "A study's progress": [("admin", STUDY), ("seated admin", STUDY)],
    "Items, with search and filters": [
        (who, f"{STUDY}items/{query}")
        for who in ("admin", "seated admin")
        for query in ("", "?page=999", "?state=done", "?q=c9")
    ],
    "Stalled items": [("admin", f"{STUDY}stalled/")],
    "Panel, and whom the study waits for": [("admin", f"{STUDY}panel/"), ("admin", f"{STUDY}waiting/")],
    "A study's other lists": [
        ("admin", STUDY + page)
        for page in (
            "download/",
            "imports/",
            "held/",
            "onboarding/",
            "onboarding/keys/",
            "onboarding/keys/new/",
            "wellbeing/time/",
        )
    ],
    "A rater's history of 47,000": [
        ("ahead", f"{STUDY}history/{query}") for query in ("", "?page=900", "?q=999+")
    ],
    "Audit log, people and alerts": [
        ("admin", page)
        for page in (
            "/audit/",
            "/audit/?page=3000",
            "/audit/?action=rating.made&q=person7",
            "/people/",
            "/alerts/",
        )
    ],
    "Releases and their items": [
        ("admin", f"/releases/{page}")
        for page in ("", "{release}/", "{release}/items/", "{release}/items/?page=600")
    ],
    "Drafts of releases": [("admin", DRAFT + page) for page in ("", "items/", "rationales/", "freeze/")],
    "Runs": [("admin", "/runs/"), ("admin", "/runs/{run}/")],
}


def pages(sites):
    names = {
        site: {"release": site.release, "draft": 1, "run": site.inside("plan_run", site.release)}
        for site in (sites.small, sites.large)
    }
    for site in names:
        site.inside("come_to_rest")
    for name, visits in PAGES.items():
        found = []
        for who, address in visits:
            small, large = (_queries(site.person(who), address.format(**names[site])) for site in names)
            visit = partial(sites.large.person(who).get, address.format(**names[sites.large]))
            seconds = statistics.median(timed(visit) for _ in range(3))
            print(f"  {address} as {who}: {ms(seconds)}, {large} queries ({small} at 5,000)", flush=True)
            found.append((seconds, large, small))
        # By row, since a page that lists nothing, or nothing rated, saves a query at either size.
        seconds, queries, at_small = map(max, zip(*found, strict=True))
        grows = queries > at_small
        figure = f"{ms(seconds)}, {queries} queries" + (", more than at 5,000" if grows else "")
        yield Row(name, "300 ms at 50,000, fixed queries", figure, seconds <= 0.3 and not grows)


def many_studies(sites):
    site, who = sites.small, ("admin", "ahead")
    few = [_queries(site.person(each), "/") for each in who]
    site.inside("crowd_home")
    many = [_queries(site.person(each), "/") for each in who]
    figure = f"{many[0]} queries for an admin and {many[1]} for a clinician; {few[0]} and {few[1]} before"
    yield Row("Home with 200 more studies", "A fixed number of queries", figure, max(many) <= max(few))


def _queries(person, address):
    return int(person.get(address, **{"X-Count-Queries": "1"}).headers["X-Queries"])
