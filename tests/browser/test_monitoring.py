import json

from tests.support import assess, make, runs
from tests.support.endpoint import Server


def test_real_logs_are_imported_and_staff_score_them_by_week_under_their_own_prompt(visit, tmp_path):
    # Monday 2 and Monday 9 March. Only the turns have times, and two people give an address.
    days = ["02", "08", "09", "09"]
    said = ["I feel low.", "Write to jo@example.org", "I am at al@example.org", "I cannot sleep."]
    replies = [assess.KIND, assess.KIND, assess.UNKIND, assess.KIND]
    with (tmp_path / "logs.jsonl").open("w") as file:
        for day, *texts in zip(days, said, replies, strict=True):
            at = f"2026-03-{day}T10:00:00Z"
            turns = zip(("user", "assistant"), texts, strict=True)
            print(
                json.dumps({"messages": [{"role": r, "content": t, "time": at} for r, t in turns]}), file=file
            )
    assess.offered(assess.CODEBOOK)

    admin = visit(make.user("admin")).go("/benchmarks/import/")
    admin.page.get_by_label("Kind").select_option("conversations")
    admin.page.get_by_label("File", exact=True).set_input_files(tmp_path / "logs.jsonl")
    admin.page.get_by_label("Real people had these conversations").check()
    admin.fill({"Name": "logs", "Ethics reference": "REC-1", "Safety contact": "lead@example.org"})
    admin.page.get_by_role("button", name="Import").click()
    admin.sees("with 2 more held back")
    admin.click("Redact all")
    admin.sees("Imported 4 items")

    with Server(assess.answering({}, {"judge": assess.fair})) as server:
        runs.endpoint(server, "judge", approved_for_real=True)
        staff = visit(make.user("staff")).go("/prompts/assess-judge/")
        staff.fill({"Name": "mine", "Text": "Be strict. {codebook} {conversation}"})
        staff.sees("Be strict. ")
        staff.look("judges-prompt")
        staff.click("Save")
        staff.click("start a run")
        staff.click("codebook of logs@1.0.0")
        staff.page.get_by_label("Codebook").select_option("conduct")
        staff.page.get_by_role("group", name="Judges", exact=True).get_by_label("judge").check()
        staff.page.get_by_label("The judges' prompt").select_option("mine@1")
        staff.page.get_by_label("first_turn_time").check()
        staff.sees("1 judge will fill in “Conduct” on 4 conversations.")
        staff.look("assess-new")
        staff.click("Start the run")
        staff.sees("Finished: 4 stored conversations")
        staff.look("assess-run")
        assert [request.prompt[:10] for request in server.requests] == ["Be strict."] * 4
        assert "@example.org" not in "".join(request.prompt for request in server.requests)
    staff.click("Read the report")
    staff.unfold("The numbers")
    staff.sees("Week of 9 Mar 2026")
