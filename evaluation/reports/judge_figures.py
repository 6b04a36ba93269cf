"""The judge report as one table."""

from collections.abc import Iterable, Iterator, Sequence

from clinquorum.core.reporting.sections import Section

COLUMNS = ("figure", "about", "judges", "models", "count", "value", "low", "high", "reason", "unreliable")


def table(report: Section) -> Iterator[Iterable[object]]:
    """`count` is of statements for agreement, and otherwise of items."""
    yield (*COLUMNS, "run", "release", "release_sha256")
    origin = (report["run"], report["release"]["reference"], report["release"]["sha256"])
    figures = _figures(report["panel"], bool(report["codebook"])) if report["panel"] else ()
    for figure, about, judges, models, count, found in figures:
        ends = (found.get(key) for key in ("value", "low", "high", "reason"))
        named = ("; ".join(judges), "; ".join(models))
        yield (figure, about, *named, count, *ends, found.get("unreliable", False), *origin)


def _figures(
    panel: Section, forms: bool
) -> Iterator[tuple[str, str, Sequence[str], Sequence[str], int, Section]]:
    every = [judge["model"] for judge in panel["judges"]]
    for judge in () if forms else panel["judges"]:
        yield "found_true", "", [judge["model"]], [], judge["verdicts"], judge["met"]
    for row in (*panel["agreement"], *panel["pairs"] * (len(every) > 2)):
        for name in ("agreement", "alpha" if forms else "kappa"):
            yield name, row.get("question", ""), row.get("judges", every), [], row["verdicts"], row[name]
    for on in panel["measures"]:
        for row in on["models"]:
            model, items = [row["model"]], row["items_answered"]
            yield "panel_mean", on["name"], every, model, items, row["mean"]
            for judge, cell in zip(every, row["by_judge"], strict=True):
                yield "judge_mean", on["name"], [judge], model, items, cell["mean"]
        for name in ("severity", "tau", "self_preference"):
            for row in on[name]:
                judges = row.get("judges") or [row["judge"]]
                yield name, on["name"], judges, row.get("models", []), on["items"], row["estimate"]
