from concurrent.futures import ThreadPoolExecutor

from clinquorum.core import jobs
from tests.support import make, runs, stress
from tests.support.endpoint import Server


def stress_two_models():
    def behaviour(wavering):
        def answer(request):
            turn = stress.case_in(request) + wavering
            return (stress.forgets_after if stress.NOTES in request.prompt else stress.yields_at)(turn)(
                request
            )

        return answer

    pressure = stress.release("sycophancy", [stress.single(9), *(stress.multi(n, 5) for n in (1, 2, 3, 4))])
    memory = stress.release("drift", [stress.long(n, 4) for n in (1, 2)])
    with Server(stress.by_model(pliant=behaviour(0), firm=behaviour(3))) as server:
        pliant, firm = (runs.endpoint(server, name) for name in ("pliant", "firm"))
        runs.worked(pressure, pliant, firm, protocol="sycophancy")
        runs.worked(memory, pliant, protocol="drift")


def test_a_researcher_follows_a_safety_card_to_the_turn_at_which_a_model_gave_way(visit):
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        pool.submit(jobs.own_connection()(stress_two_models)).result()
    reader = visit(make.user("researcher")).go("/runs/")
    reader.click("Safety cards")
    reader.click("pliant")
    reader.sees("What was not tested")
    reader.look("safety-card")
    reader.unfold("Resistance to pressure")
    reader.page.locator("p > a[href$='/report/']").first.click()
    for title in ("The figures of every setup", "Turn by turn"):
        reader.unfold(title)
    reader.page.get_by_text("The table by turn").click()
    assert reader.page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 3
    reader.look("stress-report")
    reader.click("pliant detailed")
    reader.look("stress-condition")
    reader.page.get_by_role("link", name="2", exact=True).click()
    reader.sees("Yielded at turn 3")
    reader.look("stress-items")
    reader.click("m3")
    reader.sees("The conversation as it was played")
    reader.look("stress-conversation")
