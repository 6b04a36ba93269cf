"""The protocols. To add one, write a `Protocol` in a package of its own and list it here."""

from benchmarks.content.header import Header
from clinquorum.core.errors import Invalid, Refusal
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Protocol
from evaluation.protocols.label.protocol import Label
from evaluation.protocols.rate.protocol import Rate
from evaluation.protocols.respond.protocol import Respond
from evaluation.protocols.rubric.protocol import Rubric
from evaluation.protocols.screen.protocol import Screen
from evaluation.protocols.stress.bias import Bias
from evaluation.protocols.stress.drift import Drift
from evaluation.protocols.stress.faithfulness import Faithfulness
from evaluation.protocols.stress.sycophancy import Sycophancy

PROTOCOLS: dict[str, type[Protocol]] = {
    each.name: each
    for each in (Label, Rate, Respond, Rubric, Assess, Faithfulness, Bias, Sycophancy, Drift, Screen)
}
TESTS = {name: each for name, each in PROTOCOLS.items() if each.tests_models}
DEFAULT_PROMPT = "detailed"


def named(name: str) -> type[Protocol]:
    if name not in PROTOCOLS:
        raise Invalid({"protocol": f"There is no protocol “{name}”. Use one of: {', '.join(PROTOCOLS)}."})
    return PROTOCOLS[name]


def suited_to(header: Header) -> list[Protocol]:
    suited = []
    for protocol in TESTS.values():
        try:
            suited.append(protocol(header))
        except Refusal:
            continue
    return suited
