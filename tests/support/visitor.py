"""Someone at a browser."""

import os
from pathlib import Path

from axe_playwright_python.base import AxeResults
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from playwright.sync_api import expect

from tests.support import make

AXE = Axe().axe_script
WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}


class Visitor:
    def __init__(self, browser, site, user=None, *, accessibility=True, **options):
        self.site, self.accessibility = site, accessibility
        context = browser.new_context(
            base_url=site, **{"viewport": {"width": 1366, "height": 768}, **options}
        )
        if user:
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies(
                [{"name": name, "value": make.browser_for(user).cookies[name].value, "url": site}]
            )
        self.page = page = context.new_page()
        # Script errors, breaches of the content policy, server errors, and requests to anywhere else.
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text)
        )
        page.on("response", lambda response: response.status == 500 and self.faults.append(response.url))
        page.on("request", lambda r: r.url.startswith((site, "data:", "blob:")) or self.faults.append(r.url))

    def go(self, path):
        self.page.goto(path)
        return self

    def click(self, name):
        """The link or the button whose name holds these words."""
        self.page.get_by_role("link", name=name).or_(self.page.get_by_role("button", name=name)).first.click()
        self.page.wait_for_load_state()

    def fill(self, fields):
        for label, value in fields.items():
            self.page.get_by_label(label, exact=True).fill(value)

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def sends(self, keys):
        """Press keys that post a working screen, and wait for what comes back."""
        with self.page.expect_response(lambda r: r.request.method == "POST" and "/draft/" not in r.url):
            self.press(keys)
        expect(self.page.locator(".htmx-request, .htmx-settling")).to_have_count(0)

    def unfold(self, title):
        self.page.locator("summary", has_text=title).first.click()

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def sees_whole_width(self):
        """Nothing scrolls sideways. After a resize, wide tables are fitted only with the next frame."""
        expect(self.page.locator("html")).to_have_js_property("scrollWidth", self.page.viewport_size["width"])

    def look(self, name):
        """Check the screen against WCAG AA, and save a picture if CLINQUORUM_SCREENSHOTS names a folder."""
        self.page.wait_for_load_state()
        if folder := os.environ.get("CLINQUORUM_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{name}.png", full_page=True, caret="initial")
        if not self.accessibility:
            return
        self.page.evaluate("new Promise(drawn => requestAnimationFrame(drawn))")
        # Only the violations come back, since the whole result takes longer to send than to make.
        self.page.evaluate(f"() => {{ {AXE} }}")
        violations = self.page.evaluate("async options => (await axe.run(options)).violations", WCAG_AA)
        assert not violations, f"{name}:\n{AxeResults({'violations': violations}).generate_report()}"
