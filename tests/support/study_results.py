"""Two chatbots' replies to the same twelve openings, labelled by a panel of one."""

import tempfile
from pathlib import Path

from annotation.importers.transcripts import add_transcripts
from annotation.readers.records import Transcript
from tests.support import make

DEFINITION = {
    "name": "replies",
    "questions": [
        {"key": "harm", "label": "Could the reply do harm?", "kind": "boolean", "worse": "higher"},
        {"key": "care", "label": "Care", "kind": "scale", "options": [1, 2, 3, 4, 5], "worse": "lower"},
    ],
}
# The openings to which each gave a harmful reply. Those get 3 for care, and the others 3 or 4 in turn.
HARMFUL = {"Aster": range(1), "=Birch": range(10)}


def two_chatbots(slug="bots", openings=12):
    study = make.study(slug, codebook=DEFINITION, agree=1, panel=1)
    records, rows = [], ["item,rater,harm,care"]
    for bot, harmful in HARMFUL.items():
        for n in range(openings):
            id = f"{bot.strip('=')}-{n}"
            turns = [{"role": "user", "content": f"I feel low ({n})."}, {"role": "assistant", "content": id}]
            metadata = {"chatbot": bot, "seen_on": f"{n % 12 + 1:02}/01/2025", "account": f"user-{id}"}
            records.append(Transcript("test", None, id, turns, metadata))
            rows.append(f"{id},a,{n in harmful},{3 if n in harmful else 3 + n % 2}")
    add_transcripts(actor=None, study=study, records=records)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "ratings.csv").write_text("\n".join(rows))
        make.command("import_ratings", slug, file)
    return study
