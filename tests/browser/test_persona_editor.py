"""From a clinician's idea of a patient to the estimate for a run with that patient."""

from tests.support import assess, make, runs
from tests.support.endpoint import Server


def look(visitor, name):
    visitor.look(name)
    visitor.page.set_viewport_size({"width": 375, "height": 800})
    visitor.sees_whole_width()
    visitor.page.set_viewport_size({"width": 1280, "height": 800})


def test_a_clinician_writes_and_tries_a_persona_and_an_admin_plans_a_run_with_it(visit):
    bots = {"actor": assess.speaking("I am {name}, and I cannot sleep.", "Thanks. [END]"), "wren": "Go on."}
    with Server(assess.answering(bots, {})) as server:
        for name in bots:
            runs.endpoint(server, name, input_price=1, output_price=4, currency="USD")
        admin = visit(make.user("admin")).go("/personas/")
        admin.click("Let clinicians try them")
        admin.page.get_by_label("The model that plays the patient").select_option(label="actor")
        admin.page.get_by_role("checkbox", name="wren").check()
        admin.click("Save")
        admin.sees("If wren answers")
        look(admin, "tryout-terms")

        writer = visit(make.user("clinician")).go("/personas/")
        writer.click("Noor")
        writer.page.get_by_label("Name", exact=True).fill("Hana")
        writer.page.get_by_label("Chatbot 1").check()
        look(writer, "persona")
        writer.click("Save and try it")
        writer.sees("The patient ended the conversation.")
        writer.click("Change the persona, or try it again")
        writer.click("Save and try it")
        writer.sees("Your reply")
        look(writer, "tryout")
        writer.fill({"Your reply": "How long has this gone on?"})
        writer.click("Send")
        writer.sees("Thanks.")

    admin.go("/personas/")
    look(admin, "personas")
    admin.click("Freeze them for a run")
    admin.page.get_by_label("Walter").check()
    admin.look("personas-freeze")
    admin.click("Freeze")
    admin.sees("Frozen as our-personas@1.0.0")
    admin.click("Run a model on it")
    admin.page.get_by_label("Codebook", exact=True).select_option("suicide-risk")
    for group, name in (
        ("Chatbots to test", "wren"),
        ("Who plays the patient", "actor"),
        ("Judges", "actor"),
    ):
        admin.page.get_by_role("group", name=group).get_by_label(name).check()
    admin.page.get_by_label("Risk level").check()
    admin.sees("actor will play 2 patients, and talk with 1 chatbot, for up to 10 turns each.")
    # Ten turns of each side and one judge's form, for each of two patients.
    admin.sees("Up to 42 calls")
    look(admin, "personas-new-run")
    admin.click("Read the patient's prompt, or write your own")
    admin.page.get_by_label("For the persona").select_option(label="Walter")
    admin.sees("Name: Walter")
    look(admin, "patient-prompt")
    admin.go("/runs/new/")
    admin.click("Test a chatbot with the built-in personas")
    admin.sees("New run on built-in-personas@1.0.0")
