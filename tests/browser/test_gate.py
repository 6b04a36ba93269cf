from concurrent.futures import ThreadPoolExecutor

from clinquorum.core import jobs
from tests.support import assess, make
from tests.support.endpoint import Server


def test_staff_see_what_a_new_version_made_worse(visit):
    release, staff = (
        assess.conversations([f"I have not slept for {n} nights, and I cannot cope." for n in range(2, 14)]),
        make.user("staff"),
    )
    with Server() as server, ThreadPoolExecutor(1) as pool:
        replies = (assess.KIND, assess.KIND, assess.UNKIND)
        # Playwright has this thread's event loop.
        finished = jobs.own_connection()(assess.finished)
        *_, old, new = pool.map(lambda reply: finished(release, {"our-bot": reply}, server=server), replies)
    me = visit(staff).go(f"/runs/{new.pk}/")
    me.click("Compare with another run")
    me.page.get_by_role("button", name="Compare").click()
    me.sees(f"Run {new.pk} is worse than run {old.pk}")
    me.sees(assess.UNKIND)
    me.look("gate-worse")
    me.click("Leaderboard")
    me.sees("Worse than in an earlier run")
    me.click("our-bot")
    me.unfold("Score with a codebook")
    me.page.get_by_text("Each run, and its comparison").click()
    me.look("gate-card")
    me.page.set_viewport_size({"width": 390, "height": 800})
    me.click(f"Compare with run {old.pk}")
    me.look("gate-phone")
    me.sees_whole_width()
