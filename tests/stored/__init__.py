"""From each released version: a backup, what it read from that, its exports' digests and its public names.

Once released they are never changed. To add one, run `python -m tests.stored NAME`.
"""

from tests.support.installation import ROOT

# Run in an installation's shell. It uses commands alone, whose output later versions may only add to.
READ = """
import hashlib, json, tempfile
from annotation.models import Study
from benchmarks.models import Release
from evaluation.models import Run
from tests.support.make import command, output_of

def study(slug):
    status = command("study_status", slug)
    said = [json.loads(line) for line in output_of("export_transcripts", slug).splitlines()]
    text = json.dumps([[row["id"], row["messages"]] for row in said], sort_keys=True)
    counts = {key: status[key] for key in ("items", "ratings", "stages", "outcomes")}
    return counts | {"transcripts": hashlib.sha256(text.encode()).hexdigest()}

def release(reference):
    with tempfile.TemporaryDirectory() as folder:
        command("export_release", reference, f"{folder}/export")
        return command("verify_release", f"{folder}/export")["sha256"]

def run(pk):
    conditions = command("run_evaluation", "--status", pk)["conditions"]
    return [[c["model"], c["prompt"], c["calls"]["ok"], bool(c["metrics"])] for c in conditions]

found = {
    "studies": {each.slug: study(each.slug) for each in Study.objects.all()},
    "releases": {each.reference: release(each.reference) for each in Release.objects.filter(retraction=None)},
    "runs": {each.pk: run(each.pk) for each in Run.objects.all()},
    "differences": command("check_integrity")["differences"],
}
"""
READ_KINDS = "from tests.stored import kinds; found['kinds'] = kinds.read()\n"
PRINT = "print(json.dumps(found, indent=1, sort_keys=True))"
SECRET_KEY = "for the stored backups only"


def shell(installation, script):
    installation.env.update(
        CLINQUORUM_SECRET_KEY=SECRET_KEY, CLINQUORUM_ALLOWED_HOSTS="testserver", PYTHONPATH=str(ROOT)
    )
    done = installation.run("shell", "-v0", "-c", script)
    assert done.returncode == 0, done.stderr
    return done.stdout
