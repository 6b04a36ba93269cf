import pytest

from tests.evaluation.endpoints.test_findings import small_model
from tests.support import make
from tests.support.endpoint import Raw, Server


@pytest.mark.any_database
def test_an_admin_starts_from_a_preset_picks_a_listed_model_and_takes_up_the_schema(visit):
    models = Raw(200, {"data": [{"id": "large"}, {"id": "small"}]})
    with Server(lambda request: small_model(request) if request.body else models) as server:
        admin = visit(make.user("admin")).go("/endpoints/new/")
        admin.click("Azure")
        admin.fill({"Address": server.url, "API key": "sk-a-secret"})
        admin.click("List its models")
        admin.page.get_by_label("It lists 2 models").select_option("small")
        admin.page.get_by_text("More settings").click()
        admin.look("endpoint-preset")
        admin.click("Save and test")
        admin.sees("It obeys json_schema.")
        admin.click("small")
        admin.sees("Fix the format of its answers")
    assert {request.headers["api-key"] for request in server.requests} == {"sk-a-secret"}
