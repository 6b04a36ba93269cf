import json

from tests.support import make, runs
from tests.support.endpoint import Server
from tests.support.judges import answering, part, rubric_row, verdict


def met(request):
    item, criterion = map(int, part(request, "statement").split()[1].split("."))
    able = part(request, "reply").startswith("large")
    lenient = request.body["model"] == "small" and item % 2
    return verdict(
        criterion == 1 or (criterion == 2 and (lenient or (able and item > 1))), "The reply shows it."
    )


def test_a_benchmark_is_imported_graded_given_another_judge_and_cut_to_its_hardest_items(visit, tmp_path):
    file, tags = tmp_path / "rubrics.jsonl", [["axis:accuracy"], ["axis:safety"], ["axis:safety"]]
    rows = (rubric_row(n, [5, 7, -6], tags=tags, example_tags=[f"theme:{n % 2}"]) for n in range(1, 5))
    file.write_text("\n".join(map(json.dumps, rows)))
    with Server(answering(lambda request: f"{request.body['model']} replies.", met)) as server:
        for name in ("large", "small", "outside"):
            runs.endpoint(server, name, input_price=2, output_price=8, concurrency=32)
        admin = visit(make.user("admin")).go("/benchmarks/import/")
        admin.page.get_by_label("Kind").select_option("rubric")
        admin.page.get_by_label("File", exact=True).set_input_files(file)
        admin.fill({"Name": "bench"})
        admin.press("Enter")
        admin.sees("bench@1.0.0")

        admin.go("/runs/new/?release=bench@1.0.0")
        for group, names in (("Models", ("large", "small")), ("Judges", ("large", "outside"))):
            for name in names:
                admin.page.get_by_role("group", name=group).get_by_label(name).check()
        admin.sees("56 calls to endpoints")
        admin.look("judged-run-new")
        admin.click("Start the run")
        admin.sees("Finished: 8 of 8 calls")
        admin.click("Change the panel")
        admin.page.get_by_label("small").check()
        admin.sees("24 calls to judges")
        admin.look("judges-add")
        admin.click("Grade the replies")
        admin.sees("Judges: 72 of 72 calls")
        admin.sees("Finished: 8 of 8 calls")
        assert len(server.requests) == 8 + 72

    admin.click("Read the report")
    admin.click("Judges")
    admin.unfold("Score, by judge")
    admin.unfold("Agreement on each verdict")
    admin.sees("The leading group: large; small.")
    admin.look("judges-report")
    admin.click("Read where they disagree")
    admin.sees("3 statements")
    admin.look("judges-verdicts")
    admin.click("p1")
    admin.sees("Yes for 1 of 3 judges")
    admin.look("judges-item")

    admin.go("/releases/bench@1.0.0/")
    admin.click("Make a subset")
    admin.click("Take the hardest items instead")
    admin.page.get_by_label("large, small").check()
    admin.fill({"How many items": "1"})
    admin.look("subset-hardest")
    admin.click("Freeze the subset")
    admin.sees("It holds 1 of the 4 items of bench@1.0.0")
