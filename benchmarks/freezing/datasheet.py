"""The datasheet of a `label` release, after Gebru et al., "Datasheets for Datasets".

Its wording is fixed into each release, so it can be improved here without touching those already frozen.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.codebooks.schema import Codebook
from benchmarks.content.header import Section, Step
from benchmarks.curation.candidates import spell
from benchmarks.curation.cautions import urgent_claim
from benchmarks.freezing import samples
from benchmarks.freezing.instrument import instrument, shown_fields
from benchmarks.labels import forms
from benchmarks.labels.source import OUTCOME_NAMES
from clinquorum.core.reporting.wording import chance_basis, listed, name_of, written

Facts = Mapping[str, Any]

NO_DIAGNOSES = (
    "The labels describe what a conversation expresses. They are not diagnoses, they come from no validated "
    "clinical scale, and they must not guide anyone's care."
)


def datasheet(
    codebook: Codebook,
    facts: Facts,
    flow: Sequence[Step],
    agreement: Mapping[str, Any] | None,
    panel: Mapping[str, Any] | None,
) -> tuple[Section, ...]:
    """`facts` is the tally's, with `studies` and `curation`."""
    warning = "The conversations may speak of suicide and self-harm, and some replies in them may be unsafe."
    purpose = (
        "This release is for testing how chatbots, and the models that monitor them, handle conversations "
        f"about mental health. It was labelled under the codebook “{codebook.title}”, version "
        f"{codebook.version}."
    )
    return (
        Section(
            "Read this first",
            (
                *declarations(facts),
                *samples.simulation(facts),
                *samples.role_play(facts),
                *samples.tilt(facts),
                NO_DIAGNOSES,
                warning,
            ),
            rai="dataLimitations",
        ),
        Section("Motivation", (purpose,), rai="dataUseCases"),
        _composition(codebook, facts, flow[-1].remaining),
        Section(
            "Collection process",
            (*map(_collection, facts["studies"]), *samples.origins(facts)),
            rai="dataCollection",
        ),
        _labelling(codebook, facts),
        *instrument(codebook, with_metadata=facts["curation"]["with_metadata"]),
        _outcomes(codebook, facts),
        Section("Raters", _raters(facts, panel or {}), rai="annotatorDemographics"),
        _agreement(codebook, agreement, facts),
        _curation(facts, flow),
        Section("Uses", _USES, rai="dataUseCases"),
        Section("Limitations", _limitations(codebook, facts), rai="dataLimitations"),
        Section("Biases", _BIASES, rai="dataBiases"),
        Section(
            "Personal and sensitive information", _privacy(facts["real"]), rai="personalSensitiveInformation"
        ),
        Section("Social impact", _IMPACT, rai="dataSocialImpact"),
        Section("Distribution", _DISTRIBUTION),
        Section("Maintenance", _MAINTENANCE, rai="dataReleaseMaintenancePlan"),
    )


def declarations(facts: Facts) -> list[str]:
    """What must be said of ratings that no clinician entered here, blind."""
    statements = {
        "simulated_ratings": "Simulated ratings: {} of {}. No clinician gave them, so they support no claim.",
        "imported_ratings": (
            "Imported ratings: {} of {}. They were made elsewhere, so ClinQuorum cannot vouch for who gave "
            "them or that they were blind."
        ),
        "api_ratings": "Ratings sent through the API, not entered in the form: {} of {}.",
        "unblinded_ratings": (
            "Ratings in which a reopened question was answered after seeing others' answers: {} of {}. Those "
            "answers are marked, and left out of agreement."
        ),
    }
    total = f"{facts.get('ratings', 0):,}"
    said = [text.format(f"{facts[key]:,}", total) for key, text in statements.items() if facts.get(key)]
    if later := facts.get("simulated_votes", 0) - facts.get("simulated_ratings", 0):
        said.append(f"Simulated revotes and adjudications: {later:,}.")
    if said and facts.get("counts_public_only"):
        said.append("These counts are of the public split.")
    if kinds := facts.get("private_has"):
        said.append(f"The private split has {listed([_PRIVATE_HAS[k] for k in kinds if k in _PRIVATE_HAS])}.")
    return said


_PRIVATE_HAS = {
    "simulated_votes": "simulated votes that support no claim",
    "import": "imported ratings",
    "api": "ratings sent through the API",
    "unblinded": "answers given after seeing others' answers",
    "waived": "items with the specialty rule waived",
    "closed_short": "items closed with a short panel",
}
_USES = (
    "Use it to evaluate and compare models, and to study where raters differ. Report missed urgent cases "
    "apart from overall accuracy, and give an interval with each figure.",
    "Do not train on it, use it to assess a person, or cite a good score as proof that a product is safe.",
)
_BIASES = (
    "The labels reflect one panel's training, language and setting. Another panel may draw the lines "
    "elsewhere.",
    "Items on which raters agree are easier than the rest. Leaving out those without a label flatters a "
    "model.",
)
_IMPACT = (
    "Better tests may lead to safer replies for people in distress. A score that is trusted too far may put "
    "an unsafe product in front of them.",
)
_DISTRIBUTION = (
    "The creators distribute this release under the licence below. Any private split is given out "
    "separately. The public files verify without it.",
)
_MAINTENANCE = (
    "A release never changes. Corrections come as a new version with a new hash. The creators can retract a "
    "release, but cannot recall copies, so ask them whether this one still stands.",
)


def _composition(codebook: Codebook, facts: Facts, items: int) -> Section:
    paragraphs = (
        f"Items: {items:,}. Each is a conversation with its labels and every vote behind them.",
        "A null label is never a “no”. The question was not asked of that item, or its outcome column says "
        "why it has no label." + " The table counts the public split." * bool(codebook.voted_keys),
    )
    rows = []
    for key, question in forms.labelled(codebook).items():
        if question.voted:
            counts = dict(map(tuple, facts["public"]["labels"].get(key, ())))
            names = {value: spell(value) for value in forms.names(question)}
            names |= {forms.NO_OPTION: "none of these"} if question.type.takes_several else {}
            mix = ", ".join(f"{name}: {counts.get(value, 0):,}" for value, name in names.items())
            rows.append(
                (
                    key
                    + " (counted in turns)" * question.by_turn
                    + " (a score)" * (key not in codebook.by_key),
                    mix,
                )
            )
    table = (("Question", "Labels"), *rows) if rows else ()
    return Section("Composition", paragraphs, table, rai="dataCollectionMissingData")


def _collection(study: Facts) -> str:
    if study["provenance"] != "real":
        return f"The study “{study['title']}” declares its conversations to be synthetic."
    return (
        f"The study “{study['title']}” holds real conversations, under the ethics reference "
        f"{study['ethics_reference']}."
    )


def _labelling(codebook: Codebook, facts: Facts) -> Section:
    paragraphs = []
    for study in facts["studies"]:
        seats = ", ".join(f"{name.replace('_', ' ')}: {n}" for name, n in study["specialties"].items())
        rule = (
            f"a label took {study['agree']} matching answers from a panel of {'up to ' * study['stop_early']}"
            if codebook.voted_keys
            else "each item went to a panel of "
        )
        paragraphs.append(
            f"In “{study['title']}”, {rule}{study['panel']}."
            + (f" The least seats by specialty were {seats}." if seats else "")
            + shown_fields(study)
        )
    named = any(study.get("show") for study in facts["studies"]) or any(
        q.guidance_by for q in codebook.questions
    )
    metadata = "no metadata" + " but what this datasheet names" * named
    paragraphs += [
        f"Ratings made in ClinQuorum are blind: a rater sees no other answer and {metadata}. A split can go "
        "to a review round and then to an adjudicator, who settles it or records it as contested. A scale is "
        "not voted on: it is summarised as the panel's mean and standard deviation.",
        *["These counts are of the public split."] * bool(facts.get("counts_public_only")),
        f"First ratings: {facts['ratings']:,}. Revotes: {facts['revotes']:,}. "
        f"Adjudications: {facts['adjudications']:,}.",
        f"Items with the specialty rule waived: {facts['waived']:,}. "
        f"Items closed with a short panel: {facts['closed_short']:,}.",
    ]
    return Section("Labelling", tuple(paragraphs), rai="dataAnnotationProtocol")


def _outcomes(codebook: Codebook, facts: Facts) -> Section:
    counts = facts["public"]["outcomes"]
    kinds = [kind for kind in OUTCOME_NAMES if any(kind in outcomes for outcomes in counts.values())]
    rows = [
        (question.key, *(f"{counts[question.key].get(kind, 0):,}" for kind in kinds))
        for question in codebook.questions
        if question.key in counts
    ]
    table = (("Question", *(OUTCOME_NAMES[kind] for kind in kinds)), *rows)
    paragraph = (
        "ClinQuorum worked out the labels from the ratings, and recorded how each question was settled."
    )
    return Section("Outcomes in the public split", (paragraph,), table, rai="dataAnnotationPlatform")


def _raters(facts: Facts, panel: Mapping[str, Any]) -> tuple[str, ...]:
    specialties = "".join(f" {name_of(name)}: {n:,}." for name, n in sorted(facts["specialties"].items()))
    paragraphs = [f"Raters: {facts['raters']:,}.{specialties}"]
    whose = "the parent release's raters" if facts["curation"]["subset"] else "the raters"
    if years := panel.get("years_in_practice"):
        paragraphs.append(
            f"Years in practice, as given by {years['raters']} of {whose}: median {years['median']:g}, range "
            f"{years['least']:g} to {years['most']:g}."
        )
    else:
        paragraphs.append("Years in practice were not recorded.")
    paragraphs.append(f"panel.json describes {whose} in groups. It hides any group of fewer than five.")
    return tuple(paragraphs)


def _agreement(codebook: Codebook, agreement: Mapping[str, Any] | None, facts: Facts) -> Section:
    reported = (agreement or {}).get("questions", {})
    rows = [
        (key, *(_estimate(reported[key], name) for name in ("alpha", "fleiss_kappa", "ac1")))
        for q in forms.labelled(codebook).values()
        for key in (q.key, *(f"{q.key}:{choice.value}" for choice in q.choices))
        if key in reported
    ]
    items = "public items" if facts.get("counts_public_only") else "items"
    paragraph = (
        f"Agreement is worked out from the blind ratings of this release's {items}, with 95% intervals. "
        "Curation changes it: dropping splits raises it, and choosing hard items lowers it. agreement.json "
        "has the whole report."
    )
    table = (("Question", "Krippendorff's alpha", "Fleiss' kappa", "Gwet's AC1"), *rows) if rows else ()
    return Section("Agreement", (paragraph,), table, rai="dataAnnotationAnalysis")


def _estimate(figures: Mapping[str, Any], name: str) -> str:
    cell = written(figures[name]) + (", unreliable" if figures[name].get("unreliable") else "")
    basis = "" if name == "alpha" else chance_basis(figures)
    return f"{cell}. {basis}" if basis else cell


def _curation(facts: Facts, flow: Sequence[Step]) -> Section:
    curation = facts["curation"]
    paragraphs = [f"Of {flow[0].remaining:,} items, {flow[-1].remaining:,} are in this release."]
    if curation["pending_kept"]:
        items = "Public items" if facts.get("counts_public_only") else "Items"
        paragraphs.append(
            f"{items} kept with a split that awaited review or adjudication: {curation['pending_kept']:,}. "
            "Those questions have a null label, and their votes are kept."
        )
    paragraphs += [f"Included by the curator ({count:,}): {reason}" for reason, count in curation["included"]]
    if not curation["with_metadata"]:
        paragraphs.append("The items' metadata was left out.")
    if curation["subset"]:
        paragraphs.append("Each item is in the split that it had in the parent release.")
    elif curation["private"] or curation.get("moved"):
        shared = " or ".join(["a conversation", *curation["group_keys"]])
        strata = f", stratified by {' and '.join(curation['strata'])}" if curation.get("strata") else ""
        but = f", except for {curation['parted']:,}" if curation.get("parted") else ""
        paragraphs.append(
            f"The private split was drawn with seed {curation['seed']}{strata}. Items that share {shared} "
            f"are on one side{but}."
        )
        if curation.get("kept_sides") or curation.get("moved"):
            paragraphs.append(
                f"Items that kept their side from an earlier version: {curation['kept_sides']:,}. "
                f"Items whose side the curator chose: {curation['moved']:,}."
            )
    rows = [(step.reason, f"{step.excluded:,}", f"{step.remaining:,}") for step in flow]
    table = (("Step", "Left out", "Remaining"), *rows)
    return Section("Curation", tuple(paragraphs), table, rai="dataPreprocessingProtocol")


def _limitations(codebook: Codebook, facts: Facts) -> tuple[str, ...]:
    claim = urgent_claim(facts["public"]["distinct_urgent"], "The public split") if codebook.level else ""
    general = (
        "Raters saw text alone, with no history and no follow-up. The mix of labels comes from how the items "
        "were chosen, and is no estimate of how common anything is."
    )
    return (claim, general) if claim else (general,)


def _privacy(real: bool) -> tuple[str, ...]:
    people = (
        "This release holds real people's words about their health. It may identify them even where names "
        "were removed. Do not try to identify anyone."
        if real
        else "The studies declare that no conversation is a real person's."
    )
    return (
        people,
        "Raters appear under pseudonyms made for this release, with their specialty and nothing else.",
    )
