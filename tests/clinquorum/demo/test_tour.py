import re

from clinquorum.core.models import User
from clinquorum.demo import agreement, labelling, onboarding, seed
from tests.support import make


def test_each_visitor_has_a_tour_whose_links_open_for_them(db, monkeypatch, settings):
    monkeypatch.setattr(seed, "PARTS", [onboarding.seed, labelling.seed, agreement.seed])
    browsers = [make.browser_for(User.objects.get(email=email)) for _, email, _ in seed.prepare()]
    assert "A short tour" not in browsers[0].get("/").text
    settings.DEMO = True
    for browser in browsers:
        tour = browser.get("/").text.split("A short tour")[1].split("</details>")[0]
        links = re.findall(r'href="([^"]+)"', tour)
        assert {browser.get(link, follow=True).status_code for link in links} == {200}
