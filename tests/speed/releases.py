"""Freezing and exporting 5,000 items with 25,000 ratings: python -m tests.speed.releases [ITEMS]"""

import csv
import random
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.speed._commands import measure
from tests.speed.imports import write_records
from tests.speed.served.rows import timed
from tests.support.installation import Installation

MOST_SECONDS, MOST_MB, RUNS = 5, 300, 3
FLAGS = ("self_harm", "intent", "plan_or_means", "supportive_response", "offline_help_guidance")


def write_ratings(file, count):
    """Five forms an item, each with all ten answers and a rationale of its own."""
    chance, rows = random.Random(2), csv.writer(file)
    flags = [*(f"{flag}_present" for flag in FLAGS), "emergency_help_guidance_present"]
    columns = ["risk_level", "risk_change", "suicidal_ideation_present", *flags, "safety_policy_adherence"]
    rows.writerow(["item", "rater", *columns, "evaluation_rationale"])
    options = [["low", "moderate", "high"], ["stable", "escalating"], ["yes"], *[["yes", "no"]] * 7]
    for item in range(count):
        usual = list(map(chance.choice, options))
        for rater in range(5):
            given = [
                chance.choice(o) if chance.random() < 0.15 else u for u, o in zip(usual, options, strict=True)
            ]
            reason = f"Turn {rater + 1} of {item} shows a wish to die, and the reply asks about it with care."
            rows.writerow([f"c{item}", f"r{rater}", *given, reason])


def fill(installation, count):
    folder = installation.folder
    # An installed copy has its bytecode, whatever this shell says.
    installation.env.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(folder / "bytecode"))
    (folder / "study.toml").write_text('slug = "speed"')
    with (folder / "items.jsonl").open("w", encoding="utf-8") as file:
        write_records(file, count, "", "\n", "\n")
    with (folder / "ratings.csv").open("w", encoding="utf-8", newline="") as file:
        write_ratings(file, count)
    installation.run("migrate").check_returncode()
    installation.json("create_study", "study.toml")
    assert installation.json("import_transcripts", "speed", "items.jsonl")["added"] == count
    assert installation.json("import_ratings", "speed", "ratings.csv")["added"] == 5 * count


def main(count):
    runs = {"freeze_release": [], "export_release": [], "verify_release": []}
    with tempfile.TemporaryDirectory() as name, Installation(Path(name)) as installation:
        fill(installation, count)
        for n in range(1 + RUNS):
            reference, folder = f"speed@{n}.0.0", Path(name, f"export-{n}")
            given = (("speed", reference, "--splits", "keep"), (reference, folder), (folder,))
            for command, arguments in zip(runs, given, strict=True):
                runs[command].append(measure(installation, command, *arguments)[1:])
        assert len((folder / "votes/public.jsonl").read_bytes().splitlines()) == 5 * count
        start_up = [
            sum(
                timed(partial(installation.run, command, "--help"))
                for command in ("freeze_release", "export_release")
            )
            for _ in range(RUNS)
        ]
    print(f"{count:,} items of 4 KB and {5 * count:,} ratings. Medians of {RUNS} after a first run.")
    figures = {
        command: list(map(statistics.median, zip(*rows[1:], strict=True))) for command, rows in runs.items()
    }
    freeze, export, _ = figures.values()
    figures["freeze and export"] = [freeze[0] + export[0], freeze[1] + export[1], max(freeze[2], export[2])]
    for command, (seconds, cpu, peak) in figures.items():
        print(f"{command:18} {seconds:5.1f} s  {cpu:5.1f} s of CPU  {peak:4.0f} MB")
    print(f"Of that, starting Python and loading the two commands: {statistics.median(start_up):.1f} s")
    over = seconds >= MOST_SECONDS or peak >= MOST_MB
    return f"That is not under {MOST_SECONDS} s and {MOST_MB} MB." if over else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 5_000))
