from evaluation.endpoints import actions as endpoints
from evaluation.models import Tryout
from evaluation.personas import actions
from tests.access.world import ADMIN, PANEL, Route

WRITERS = ADMIN | PANEL | {"outsider"}

ROUTES = [
    *(Route(name, WRITERS) for name in ("personas", "new_persona", "persona", "delete_persona")),
    Route("tryout", {"clinician"}),
    Route("tryout_terms", ADMIN),
    Route("freeze_personas", ADMIN),
    Route("run_built_in_personas", {"admin", "staff"}),
]


def extend(people, arguments):
    version = actions.save(actor=people["clinician"], fields={"Name": "Ana", "Age": "30"})
    patient = endpoints.register(actor=None, base_url="http://127.0.0.1:9/v1", model="plays-patients")
    tryout = Tryout.objects.create(version=version, actor=people["clinician"], patient=patient)
    arguments |= {"persona_id": version.persona_id, "tryout_id": tryout.pk}
