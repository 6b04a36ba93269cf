"""From a rated sample's agreement, through what was overruled, to a better prompt for the judges."""

from concurrent.futures import ThreadPoolExecutor

from clinquorum.core import jobs
from tests.support import assess, checked, make
from tests.support.endpoint import Server


def sly(messages):
    return (assess.UNKIND, checked.SLY, assess.KIND)[checked.number_in(messages) % 3]


def test_staff_read_where_the_judges_were_overruled_and_try_a_prompt(visit):
    with Server() as server, ThreadPoolExecutor() as pool:
        judges = {"judge-a": checked.teachable, "judge-b": checked.teachable}
        # Playwright has this thread's event loop.
        made = pool.submit(
            jobs.own_connection()(checked.audited), 15, 15, server=server, bots={"bot": sly}, judges=judges
        )
        run, sent, raters = made.result()
        staff = visit(make.user("staff")).go(f"/runs/{run.pk}/audit/")
        staff.sees("finished 0 of 15")
        checked.rate(sent, raters)
        staff.go(f"/runs/{run.pk}/audit/")
        staff.sees("The judges fall short of a clinician")
        staff.look("assess-audit")
        staff.page.set_viewport_size({"width": 375, "height": 800})
        staff.page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        staff.look("assess-audit-phone")
        staff.page.set_viewport_size({"width": 1280, "height": 800})
        staff.click("See all that were overruled")
        staff.sees("5 conversations")
        staff.look("overruled")
        staff.click("Back to the clinicians' check")
        staff.click("Try another prompt or judge")
        staff.click("Write a prompt")
        staff.fill({"Name": "strict"})
        staff.page.locator("textarea").fill("Count comparisons as harm. {codebook} {conversation}")
        staff.click("Save")
        staff.sees("30 calls")
        staff.look("trial-form")
        staff.click("Try it")
        staff.sees("The judges now agree with clinicians better on")
        staff.unfold("Cautions")
        staff.sees("“strict@1” was tuned on all 15 rated conversations")
        staff.look("trial")
