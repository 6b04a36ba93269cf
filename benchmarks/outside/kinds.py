"""The kinds of outside benchmark. To add one, write a module with its `BenchmarkType` and list it here."""

from benchmarks.outside import conversations, labelled, personas, rated, rubric, scripts, stress
from benchmarks.outside.base import BenchmarkType
from clinquorum.core.errors import Invalid

KINDS = {
    kind.name: kind
    for kind in (
        rated.KIND,
        rubric.KIND,
        labelled.KIND,
        conversations.KIND,
        scripts.KIND,
        personas.KIND,
        *stress.KINDS,
    )
}


def named(name: str) -> BenchmarkType:
    if name not in KINDS:
        raise Invalid({"kind": f"There is no kind of benchmark “{name}”. Use one of: {', '.join(KINDS)}."})
    return KINDS[name]
