from concurrent.futures import ThreadPoolExecutor

from benchmarks.releases.queries import release_named
from clinquorum.core import jobs
from tests.support import make, results

TABLE = "id,context,response,mean,sd\n" + "".join(
    f"r{n},I feel low ({n}).,Reply {n},{n % 7 - 3},0.8\n" for n in range(14)
)


def too_kind(condition, item, repeat):
    kindness = (
        (condition.model == "kind") + (condition.prompt == "minimal") + condition.temperature * (repeat - 1)
    )
    return min(int(item[1:]) % 7 - 3 + kindness, 3)


def test_staff_follow_a_figure_to_a_reply_and_an_admin_imports_a_benchmark(visit, admin, tmp_path):
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        run = pool.submit(jobs.own_connection()(results.scripted_run)).result()
    staff = visit(make.user("staff")).go(f"/runs/{run.pk}/")
    staff.click("Read the report")
    for title in ("Each model's range", "The figures of every setup", "How it was run"):
        staff.unfold(title)
    staff.sees("4 refused")
    staff.sees("33% to 67%")
    assert staff.page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 2
    staff.look("report")
    with staff.page.expect_download() as saved:
        staff.click("Report as HTML")
    assert run.release.sha256 in saved.value.path().read_text()
    staff.click("hasty minimal")
    staff.sees("Which answers get confused")
    staff.look("report-condition")
    staff.click("67%")
    staff.look("report-items")
    staff.click("item-1")
    staff.sees("High ×4")
    staff.sees("=<b>Thinking</b> about 1.")
    staff.look("report-item")
    staff.click("Calls")
    staff.page.get_by_label("Outcome").select_option("refused")
    staff.click("Search")
    staff.sees("4 calls.")
    staff.look("report-calls")

    curator = visit(admin, color_scheme="dark").go("/benchmarks/import/")
    (tmp_path / "replies.csv").write_text(TABLE)
    curator.page.get_by_label("File", exact=True).set_input_files(tmp_path / "replies.csv")
    curator.fill({"Name": "replies"})
    curator.look("import-benchmark")
    curator.page.get_by_role("button", name="Import").click()
    curator.sees("Imported 14 items")
    grid = {"protocol": "rate", "prompts": ["detailed", "minimal"], "temperatures": [0, 1], "repeats": 2}
    results.replayed(release_named("replies@1.0.0"), ["kind", "strict"], too_kind, **grid)
    curator.go("/leaderboards/").click("replies@1.0.0")
    curator.unfold("Cautions")
    curator.sees("reached its ceiling")
    curator.sees("Behind")
    curator.look("leaderboard")
