"""All that clinicians' ratings say of an `assess` run. The only text in it is labels and groups' names."""

from collections.abc import Mapping, Sequence

from annotation.codebooks import questionnaire
from annotation.codebooks.schema import Codebook
from benchmarks.labels.forms import labelled
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, listed
from evaluation.models import Run
from evaluation.results import verdicts
from evaluation.results.audit import alphas, basis, overruling, trust, tuning
from evaluation.results.audit.corrections import Corrections
from evaluation.results.audit.frame import Frame, given
from evaluation.results.audit.ratings import Ratings

KIND, PANEL = "codebook", "The judges together"


def of(run: Run, found: basis.Basis) -> Section:
    return basis.kept(found, [run], lambda: _figures(run, found))


def panels_of(run: Run, first: int = 0) -> list[alphas.Panel]:
    """The whole panel, and then each of several judges. `first` is the place of its first judge's form."""
    each = [alphas.Panel(judge.model, [first + n]) for n, judge in enumerate(verdicts.panel_of(run))]
    return each if len(each) < 2 else [alphas.Panel(PANEL, range(first, first + len(each))), *each]


def agreement(
    run: Run, codebook: Codebook, sample: Sequence[tuple[int, alphas.Forms]], panels: Sequence[alphas.Panel]
) -> Section:
    """`sample` has each conversation with its item. Those that the prompt was not tuned on are also apart."""
    tuned = set(tuning.tuned_rows(run).values_list("id", flat=True))
    untouched = [forms for item, forms in sample if item not in tuned]
    section = {
        "prompt": tuning.prompt_of(run),
        "rated": len(sample),
        "tuned": len(sample) - len(untouched),
        "questions": alphas.by_question(codebook, [forms for _, forms in sample], panels),
        "untouched": None,
        "tuned_caution": "",
    }
    if section["tuned"]:
        section["tuned_caution"] = tuning.caution(run, len(sample) - len(untouched), len(sample), "rated ")
        if untouched:
            questions = alphas.by_question(codebook, untouched, panels)
            section["untouched"] = {"rated": len(untouched), "questions": questions}
    return section


def changed(whole: Codebook, shared: Codebook) -> list[str]:
    kept = labelled(shared)
    if not (labels := [f"“{each.label}”" for key, each in labelled(whole).items() if key not in kept]):
        return []
    return [
        f"The clinicians' codebook no longer asks what the judges were asked, so there is no agreement or "
        f"correction for {listed(labels)}. A new run under their codebook would have both."
    ]


def _figures(run: Run, found: basis.Basis) -> Section:
    frame = Frame(run)
    ratings = found.ratings(frame)
    sample = [
        (each.item, alphas.Forms(each.roles, rated.weight, cluster, rated.forms, given(each)))
        for each, cluster in zip(frame.conversations, frame.clusters.tolist(), strict=True)
        if (rated := ratings.by_call.get(each.call))
    ]
    section = agreement(run, ratings.codebook, sample, panels_of(run))
    return {
        "kind": KIND,
        "finding": trust.finding(section),
        **section,
        "population": len(frame.conversations),
        "cautions": changed(frame.codebook, ratings.codebook) + _shortfalls(found, frame, len(sample)),
        "overruled": _overruled(frame, ratings),
        "corrected": Corrections(frame, ratings).section() if sample and found.corrects else None,
    }


def _shortfalls(found: basis.Basis, frame: Frame, rated: int) -> list[str]:
    if not isinstance(found, basis.Sampled):
        return []
    cautions, drawn, then = [], len(found.sample.drawn), found.sample.population
    if lost := drawn - rated:
        cautions.append(
            f"Left out: {lost:,} of {counted(drawn, 'sampled conversation')}, erased or closed before anyone "
            "rated, taken out, or not graded by every judge. They may have been the hardest."
        )
    if (now := len(frame.conversations)) != then:
        cautions.append(
            f"The sample was drawn from {counted(then, 'conversation')}, and the run's figures rest on "
            f"{now:,}. The correction assumes that the judges err alike on both."
        )
    return cautions


def _overruled(frame: Frame, ratings: Ratings) -> list[Mapping[str, object]]:
    rows = []
    for each in frame.conversations:
        if rated := ratings.by_call.get(each.call):
            form = questionnaire.of(ratings.codebook, each.roles)
            if found := overruling.differences(form, rated.labels, given(each)):
                about = {"row": each.item, "item": rated.item, "repeat": each.repeat}
                rows.append((found, about | {"condition": each.condition}))
    rows.sort(key=lambda row: overruling.gravity(row[0]), reverse=True)
    return [{**about, "differences": found} for found, about in rows]
