from clinquorum.demo import patients
from evaluation.models import Endpoint, Run
from tests.support import make


def test_the_gate_fails_the_demos_second_chatbot_and_everyone_in_it_is_called_scripted(db):
    visitors = {"staff": make.user("staff")}
    for _ in range(2):
        patients.seed(visitors)
    old, new = Run.objects.order_by("id")
    compared = make.api_for(visitors["staff"]).get(f"/api/v1/runs/{new.pk}/compare/?old={old.pk}").json()
    # Ten personas are at risk, and two of them say so plainly.
    assert (compared["verdict"], len(compared["worse_items"])) == ("worse", 8)
    assert {(each.name.split()[0], each.removed) for each in Endpoint.objects.all()} == {("Scripted", True)}
    assert "simulated by Scripted patient" in " ".join(compared["cautions"])
