from tests.support import make
from tests.support.study_results import two_chatbots


def test_an_admin_finds_the_worse_chatbot_its_weeks_and_the_items_behind_a_figure(visit):
    two_chatbots()
    admin = visit(make.user("admin")).go("/studies/bots/")
    admin.click("Results")
    admin.sees("=Birch did worse on “Could the reply do harm? Yes”: 83%, against 8% for Aster.")
    for fold in ("The numbers", "Compared in pairs", "Every question and score", "How this was counted"):
        admin.page.locator("summary", has_text=fold).click()
    admin.look("study-results")
    admin.page.set_viewport_size({"width": 375, "height": 700})
    admin.sees_whole_width()
    admin.look("study-results-phone")
    admin.page.get_by_role("link", name="83%").first.click()
    admin.sees("This figure rests on 12 items")
    admin.look("study-results-items")

    admin.click("Back to the results")
    admin.page.get_by_label("Group by").select_option("Seen on")
    admin.click("Show")
    admin.sees("These dates do not show whether the day or the month comes first")
    admin.page.get_by_label("06/01/2025 means").select_option("6 January")
    admin.click("Show")
    admin.sees("from 36% for Week of 6 Jan 2025 to 60% for Week of 30 Dec 2024")
    admin.look("study-results-weeks")
