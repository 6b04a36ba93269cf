from tests.support import make, releases


def test_an_admin_curates_freezes_and_downloads_a_release_and_browses_the_api(visit):
    study = make.study(title="Pilot")
    panel = make.panel(study)
    for n, levels in enumerate(["low " * 4, "high " * 4, "moderate " * 4, "low low low high high", "low"]):
        make.rate_levels(panel, make.items(study, 1, metadata={"persona": f"p{n}"})[0], levels)
    releases.of_levels("low", "risk@0.9.0")
    make.user("researcher")
    admin = visit(make.user("admin")).go("/")
    page = admin.page
    admin.click("Releases")
    admin.click("New draft")
    page.get_by_label("Pilot").check()
    admin.click("Start the draft")
    page.get_by_label("Items by").select_option("label:risk_level")
    page.get_by_label("Moderate (1)").check()
    page.get_by_label("Rule").select_option("Leave out")
    admin.look("release-draft")
    admin.click("Add the filter")
    admin.sees("3 items chosen")
    admin.click("Keep them")
    admin.fill({"Private set, in per cent": "33"})
    admin.click("Apply")
    admin.click("Items")
    admin.look("release-draft-items")
    admin.click("Rationales")
    admin.look("release-draft-rationales")
    admin.click("item-")
    admin.look("release-draft-item")
    admin.click("Freeze")
    admin.fill({"Licence": "cc-by-4.0", "Name": "risk"})
    admin.look("release-freeze")
    admin.click("Freeze 3 items")
    admin.sees("2 public, 1 private")
    admin.look("release")
    for tab in ("Items", "Compare", "Access", "Download"):
        admin.click(tab)
        admin.look(f"release-{tab.lower()}")
    with page.expect_download() as download:
        admin.click("Public export as a zip")

    admin.click("Releases")
    admin.look("releases")
    admin.click("Verify or import")
    page.get_by_label("The export, as a zip").set_input_files(download.value.path())
    admin.click("Verify")
    admin.sees("risk@1.0.0 verifies")

    admin.go("/api/v1/docs/")
    page.get_by_text("Page through a release's items").click()
    admin.sees("X-Hidden-Items")
