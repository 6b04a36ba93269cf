import csv

from clinquorum.core.models import User
from clinquorum.demo import agreement, seed
from tests.support import make


def test_a_researcher_reads_the_report_and_an_admin_the_scorecards(visit, settings):
    settings.DEMO = True
    seed.prepare()
    researcher = visit(User.objects.get(email="researcher@demo.example")).go("/")
    researcher.click("whether a panel's labels can be trusted")
    researcher.sees("agreement is high enough to rely on for")
    researcher.sees("440 blind ratings of 40 items, by 11 raters")
    researcher.sees("simulated")
    researcher.look("agreement")
    with researcher.page.expect_download() as saved:
        researcher.click("Every figure as CSV")
    rows = list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))
    alpha = next(row for row in rows if row["statistic"] == "alpha")
    researcher.page.get_by_text("Every question, with all its figures").click()
    researcher.sees(f"{float(alpha['value']):.2f} ({float(alpha['low']):.2f} to {float(alpha['high']):.2f})")

    researcher.click("Highest risk expressed")
    researcher.page.eval_on_selector_all("details.fold", "all => all.forEach(fold => fold.open = true)")
    researcher.sees("Psychiatrists rated lower than family physicians")
    assert (
        researcher.page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 4
    )
    researcher.look("agreement-question")

    researcher.click("By group")
    researcher.page.get_by_label("Group raters by").select_option("Country of practice")
    researcher.click("Show")
    researcher.sees("Some groups are hidden")
    researcher.look("agreement-groups")
    researcher.click("Who rates")
    researcher.page.get_by_role("heading", name="Composition").click()
    researcher.sees("Canada")
    assert "India" not in researcher.page.content()
    researcher.look("composition")

    admin = visit(User.objects.get(email="admin@demo.example"), color_scheme="dark")
    admin.go(f"/studies/{agreement.SLUG}/agreement/").click("Scorecards")
    admin.sees("Simulated rater K")
    admin.look("scorecards")
    admin.go("/studies/demo/agreement/questions/intent_present/").look("agreement-question-dark")


def test_a_clinician_fills_in_a_profile_and_an_admin_verifies_it(visit, admin, study, panel):
    clinician = visit(panel[0]).go("/account/")
    clinician.click("Your profile")
    clinician.fill({"Credential": "MBBS", "Registration": "GMC 0000000", "Years in practice": "many"})
    clinician.page.get_by_label("Prefer not to say: Country of practice").check()
    clinician.page.get_by_label("Main setting").select_option("Inpatient")
    clinician.page.get_by_label("Gender").select_option("Prefer not to say")
    clinician.click("Save")
    clinician.sees("Give a number from 0 to 80")
    clinician.look("profile")
    clinician.fill({"Years in practice": "12"})
    clinician.click("Save")
    clinician.sees("Your profile is saved")

    checker = visit(admin).go(f"/studies/{study.slug}/agreement/")
    checker.sees("There is nothing to report until items have been rated")
    checker.click("Who rates")
    checker.page.get_by_role("heading", name="Credentials").click()
    checker.sees("GMC 0000000")
    checker.click("Mark as verified")
    checker.sees("Credentials are not verified for 4 of 5")
    checker.look("composition-admin")
    assert make.fresh(panel[0].auditor).profile.answers["country"] == "Prefer not to say"
    clinician.page.reload()
    clinician.sees("An admin verified your credential")
