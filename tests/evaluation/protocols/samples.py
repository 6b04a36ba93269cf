"""Protocols and items without a database."""

import numpy as np

from annotation.codebooks import definitions
from annotation.statistics.results.measures import estimate_all
from benchmarks.content.header import Credits, Header, new_canary


def header(codebook=None, kind="label", **more):
    definition = definitions.built_in(codebook) if isinstance(codebook, str) else codebook
    credits = Credits("Sample")
    return Header(
        "sample", "1.0.0", kind, "2026-01-31", credits, new_canary(), {}, (), codebook=definition, **more
    )


def vote(answers, counted=True, round="blind"):
    return {"answers": answers, "in_agreement": counted, "round": round, "specialty": "psychiatrist"}


def figures(protocol, payloads, answers, clusters=None):
    """The estimates by name, and the scoring that they came from."""
    scoring = protocol.score([protocol.truth(payload) for payload in payloads], answers)
    return estimate_all(scoring.measures, np.array(clusters or range(len(payloads)))), scoring
