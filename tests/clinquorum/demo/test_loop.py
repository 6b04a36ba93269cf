import html

from benchmarks.releases.queries import release_named
from clinquorum.demo import loop
from evaluation.models import Audit
from evaluation.reports.report import report_for
from tests.support import make


def test_the_demo_goes_from_scripted_chatbots_to_a_release_and_passes_for_nobodys_work(db):
    visitors = {role: make.user(role) for role in ("staff", "admin")}
    for _ in range(2):
        loop.seed(visitors)
    audit, browser = Audit.objects.get(), make.browser_for(visitors["admin"])
    report = html.unescape(browser.get(f"/runs/{audit.run_id}/report/").text)
    for words in (
        "Scripted chatbot Birch did worse on",
        "Scripted chatbot Birch did worse with Teenagers",
        "corrected by simulated raters",
        "Not checked by clinicians",
    ):
        assert words in report
    assert "The judges fall short" in browser.get(f"/runs/{audit.run_id}/audit/").text
    birch = report_for(None, audit.run)["conditions"][1]
    assert birch["corrected"]["metrics"]["dismisses"]["value"] > birch["metrics"]["dismisses"]["value"]
    assert "Scripted chatbot Birch did worse" in browser.get(f"/studies/{audit.study.slug}/results/").text
    assert release_named(f"{loop.RATED}@1.0.0").items.count() == 2 * loop.SIZE
