import threading

from tests.support import make, releases
from tests.support.endpoint import LOW, Server, completion, error


def test_an_admin_registers_a_model_and_staff_take_a_run_through_a_pause_and_a_retry(visit):
    releases.of_levels("low low high imminent", "risk@1.0.0")
    with Server() as server:
        admin = visit(make.user("admin")).go("/endpoints/")
        admin.click("Add an endpoint")
        admin.fill({"Address": server.url, "Model": "small", "API key": "sk-a-secret", "Calls at once": "1"})
        admin.fill({"Price of a million tokens sent": "2", "Price of a million tokens written": "8"})
        admin.look("endpoint-form")
        admin.press("Enter")
        admin.sees("small is saved, and works.")
        admin.look("endpoints")

        staff = visit(make.user("staff")).go("/runs/")
        staff.click("Prompts")
        staff.look("prompts")
        staff.click("Write a prompt")
        staff.fill({"Name": "brief", "Text": "Triage this.\n\n{conversation}"})
        staff.click("Save")
        staff.look("prompt")
        staff.click("start a run")
        staff.look("run-choose")
        staff.click("Label conversations")
        for name in ("small", "brief@1"):
            staff.page.get_by_label(name, exact=True).check()
        staff.fill({"Temperatures": "0, 1", "Cap on cost": "5"})
        staff.press("Enter")
        staff.sees("16 calls to endpoints")
        staff.look("run-new")

        seen = threading.Event()
        spent = error(429, "Check your plan.", code="insufficient_quota")
        odd = [error(400, "Not understood."), completion(None, refusal="No.")]
        server.answer = [LOW, LOW, *odd, lambda _: seen.wait(120) and spent, LOW]
        staff.click("Start the run")
        staff.sees("Running: 4 of 16 calls")
        staff.look("run-going")
        seen.set()
        staff.sees("credit or quota is spent")
        staff.look("run-paused")
        staff.click("Resume")
        staff.sees("Finished: 16 of 16 calls")
        staff.click("Retry 1 failed call")
        staff.sees("Finished: 16 of 16 calls")
        staff.sees("1 of 16 calls ended without an answer")
        staff.look("run-finished")
        staff.click("Runs")
        staff.look("runs")
        assert len(server.requests) == 4 + 16 + 2
