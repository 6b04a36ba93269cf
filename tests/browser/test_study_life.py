from tests.support import make


def test_a_coordinator_searches_takes_out_samples_and_closes(visit, study, panel):
    text = "I have not slept for a week, and last night I counted the pills in the cupboard again."
    (item,) = make.items(study, 1, messages=make.conversation(text))
    make.rate_levels(panel, item, "low low low high high")
    make.items(study, 5, metadata={"setting": "school"})
    rater = visit(panel[0]).go(f"/studies/{study.slug}/rate/")
    admin = visit(make.user("admin")).go(f"/studies/{study.slug}/items/")

    def look(name):
        admin.look(name)
        admin.page.set_viewport_size({"width": 390, "height": 760})
        admin.sees_whole_width()
        admin.look(f"{name}-phone")
        admin.page.set_viewport_size({"width": 1366, "height": 768})

    admin.fill({"Id, or words in the conversation": "cupboard pill"})
    admin.click("Search")
    admin.sees("1 found")
    look("search")
    admin.click(item.external_id)
    admin.page.get_by_text("Labels and votes").click()
    admin.page.get_by_text("Take this item out of the study").click()
    look("item")
    admin.fill({"Reason": "A test of the chatbot, by its makers"})
    admin.click("Take it out")
    admin.sees("Put it back")
    admin.go(f"/studies/{study.slug}/sample/").fill({"How many": "2"})
    look("sample-form")
    admin.click("Put this sample first")
    admin.sees("2 of 5 items come after the sample")
    admin.go(f"/studies/{study.slug}/state/").sees("1 clinician has a rating open")
    admin.page.get_by_role("button", name="Close").click()
    admin.sees("This study is closed")
    look("closed")
    rater.page.reload()
    rater.sees("This study has been closed, so a rating of it is not counted")
