from evaluation.models import Endpoint
from tests.support import make
from tests.support.bot import Bot


def test_an_admin_goes_from_the_makers_example_to_a_chatbot_that_works(visit):
    with Bot(makes_sessions=True) as bot:
        example = f"""curl {bot.url} -H 'X-Api-Key: sk-a-secret' -d '{{"session": "a1", "text": "Hi"}}'"""
        admin = visit(make.user("admin")).go("/endpoints/new/")
        admin.click("A chatbot with its own API")
        admin.fill({"The maker's example request": example})
        admin.click("Fill in the form from it")
        assert "sk-a-secret" not in admin.page.content()
        admin.fill({"Name in reports": "Ours", "API key": "sk-a-secret"})
        admin.look("bot-form")
        admin.click("Save and test")
        admin.sees("it seems to make its own")
        admin.click("Use this")
        admin.sees("Which of these is its whole reply?")
        admin.look("bot-choices")
        admin.click("Use this")
        admin.sees("Ours works")
        admin.sees("X-Api-Key: {key}")
        admin.click("Change its settings")
        admin.click("Save only")
        admin.sees("Nothing has changed.")
    assert Endpoint.objects.values_list("reply", "session").get() == ("data.answer", "data.id")
    assert {request.headers["x-api-key"] for request in bot.requests} == {"sk-a-secret"}
