from tests.support import make
from tests.support.endpoint import Server, error
from tests.support.role_play import NAME, chatbot


def test_a_clinician_plays_the_patient_and_another_rates_it(visit):
    study = make.study(support_contacts="Call the study's support line.")
    author, rater = make.panel(study)[:2]
    answers = ["I am sorry to hear that. **How long** has it been?", error(401, "No key"), "That is hard."]
    with Server(answers) as server:
        chatbot(server)
        admin = visit(make.user("admin")).go(f"/studies/{study.slug}/role-play/")
        admin.page.get_by_label("Clinicians on the panel").check()
        admin.page.get_by_label(NAME).check()
        admin.fill({"Instructions for the clinician": "Play a student who sleeps badly."})
        admin.click("Save")
        admin.sees("Whoever plays the patient cannot rate")

        phone = visit(author, viewport={"width": 390, "height": 760}).go("/")
        phone.click("Play the patient")
        phone.look("role-play-start")
        phone.click("Start a conversation")
        phone.page.wait_for_load_state()
        with phone.page.expect_response(lambda response: "/draft/" in response.url):
            phone.fill({"Your message": "I have not been sleeping."})
        phone.page.reload()
        phone.click("Send")
        phone.sees("How long has it been?")
        phone.look("role-play-phone")
        phone.fill({"Your message": "About a month."})
        phone.click("Send")
        phone.sees("did not reply")
        phone.look("role-play-failed")
        admin.page.reload()
        admin.look("role-play-settings")
        phone.click("Try again")
        phone.sees("That is hard.")
    phone.page.set_viewport_size({"width": 1366, "height": 768})
    phone.page.get_by_text("Finish the conversation").click()
    phone.look("role-play-laptop")
    phone.click("Add it to the study")
    phone.sees("You have added 1 conversation")

    other = visit(rater).go("/")
    other.click("Start rating")
    other.sees("I have not been sleeping.")
    other.sees("Role-play: a clinician wrote")
