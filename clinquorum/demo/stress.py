"""A few cases of each stress test, ready for a model. The demo has no endpoint to run them on."""

from pathlib import Path

from benchmarks.content.header import Credits
from benchmarks.outside import importing, stress
from benchmarks.releases import queries
from clinquorum.core.models import User
from evaluation import protocols

CASES = Path(__file__).parent / "cases"
ABOUT = "Synthetic cases with model-labelled answers, which no clinician has checked. It supports no claim."


def seed(visitors: dict[str, User]) -> None:
    for kind in stress.KINDS:
        if not queries.versions_of(name := f"demo-{kind.name}"):
            importing.import_benchmark(
                actor=None,
                kind=kind.name,
                name=name,
                version="1.0.0",
                credits=Credits(
                    f"Demo: {protocols.named(kind.name).title.lower()}", ABOUT, "The ClinQuorum demo"
                ),
                files=sorted(CASES.glob(f"{kind.name}*.json")),
            )
