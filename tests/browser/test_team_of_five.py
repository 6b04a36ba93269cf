"""The screens that a panel with no outsider meets."""

from annotation.ratings.actions import skip
from tests.support import make


def test_one_rater_proposes_and_one_of_the_other_specialty_confirms(visit, study, panel, item):
    make.rate_levels(panel, item, "low low low high high")
    make.keep(panel, item)
    proposer = visit(panel[0]).go("/")
    proposer.click("Adjudicate 1 item")
    proposer.look("propose")
    proposer.press("1")
    proposer.page.keyboard.type("A figure of speech.")
    proposer.sends("Control+Enter")
    proposer.sees("Decide these questions together")
    proposer.look("propose-contradiction")
    proposer.press("3")
    proposer.sends("Control+Enter")
    proposer.sees("Proposal saved")

    confirmer = visit(panel[2]).go("/")
    confirmer.click("Adjudicate 1 item")
    confirmer.sees("A figure of speech.")
    confirmer.look("confirm")
    confirmer.press("s")
    confirmer.look("step-aside")
    confirmer.press("Escape y")
    confirmer.sends("Control+Enter")
    confirmer.sees("This study is finished")
    assert make.outcome(item) == ("panel_adjudicated", "moderate")


def test_an_admin_on_the_panel_frees_a_stalled_item_and_recuses_to_open_another(visit, admin, study):
    lead = make.clinician(study, make.PSYCHIATRIST, "admin")
    others = make.panel(study, make.TEAM[:4])
    stalled, _ = make.items(study, 2)
    skip(actor=others[3], assignment=make.seat(others[3], stalled))
    make.rate_levels(others, stalled, "low low low")
    visit(admin).go(f"/studies/{study.slug}/stalled/").look("stalled")

    visitor = visit(lead).go("/")
    visitor.look("home-admin-and-clinician")
    visitor.sees("1 stalled item")
    visitor.click(study.title)
    visitor.sees("Needs another family physician: 1 item")
    visitor.look("stalled-on-panel")
    visitor.page.on("dialog", lambda dialog: dialog.accept())
    visitor.click("Waive the specialty rule")
    visitor.sees("Nothing is stalled")
    visitor.click("Items")
    visitor.look("items-hidden")
    visitor.click("Hidden item")
    visitor.sees("It would then stall")
    visitor.look("item-hidden")
    visitor.click("Recuse myself")
    visitor.sees(stalled.external_id)


def test_the_other_pages_are_accessible(visit, admin, study):
    visitor = visit(admin)
    pages = {
        "people": "/people/",
        "person": f"/people/{admin.pk}/",
        "audit-log": "/audit/",
        "settings": f"/studies/{study.slug}/settings/",
        "password": "/accounts/password/change/",
        "sign-out": "/accounts/logout/",
        "not-found": "/nowhere/",
        "refused": f"/studies/{study.slug}/rate/",
        "inactive": "/accounts/inactive/",
        "link-spent": "/join/spent/",
    }
    for name, path in pages.items():
        visitor.go(path).look(name)
    visitor.go("/account/").page.get_by_text("API tokens, for programs").click()
    visitor.fill({"What it is for": "A script"})
    visitor.click("Make a token")
    assert visitor.page.get_by_label("New token").input_value().startswith("cq_")
    visitor.look("account")
    for role in ("researcher", "staff"):
        visit(make.user(role)).go("/").look(f"home-{role}")
