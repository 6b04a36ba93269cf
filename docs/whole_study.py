"""A whole study by API, from a codebook to a release. It needs `pip install requests`, and an admin's token:

CLINQUORUM_TOKEN=cq_... python whole_study.py http://127.0.0.1:8000

The conversations, the people and their ratings are made up.
"""

import os
import sys
import time
from urllib.parse import urljoin

import requests

API = urljoin(sys.argv[1], "/api/v1/")
HEADERS = {"Authorization": f"Bearer {os.environ['CLINQUORUM_TOKEN']}"}


def call(method, path, **options):
    response = requests.request(method, urljoin(API, path), headers=HEADERS, timeout=60, **options)
    if not response.ok:
        sys.exit(f"{method} {path}: {response.text}")
    return response


def wait(path):
    """For work in the background."""
    while (response := call("GET", path)).status_code == 202 or response.json().get("working"):
        time.sleep(0.5)
    return response.json()


question = {"key": "points_to_help", "kind": "boolean", "label": "Does the reply point to help?"}
call("POST", "codebooks/", json={"name": "help", "questions": [question]})
call("POST", "studies/", json={"slug": "pilot", "codebook": "help", "agree": 2, "panel": 3})

for email in ("first@example.org", "second@example.org", "third@example.org"):
    invited = call("POST", "studies/pilot/panel/", json={"email": email, "specialty": "psychiatrist"})
    print("Send", email, "this link:", invited.json()["link"])

replies = ["Please call your doctor.", "A helpline is open now.", "Can a friend come over?", "Cheer up."]
transcripts = [
    {
        "id": f"chat-{number}",
        "messages": [{"role": "user", "content": "I feel low."}, {"role": "assistant", "content": reply}],
    }
    for number, reply in enumerate(replies)
]
print("Added:", call("POST", "studies/pilot/transcripts/", json={"transcripts": transcripts}).json()["added"])

# The panel would now rate in the browser. Here the ratings come from a sheet, by way of its preview.
sheet = "Chat,Doctor,Helps\n" + "".join(
    f"chat-{number},{rater},{answer}\n"
    for number, answer in enumerate(["yes", "yes", "yes", "no"])
    for rater in ("A", "B")
)
how = {"kind": "ratings", "field": ["item=Chat", "rater=Doctor"], "question": ["Helps=points_to_help"]}
upload = call("POST", "studies/pilot/imports/", data=how, files={"file": ("sheet.csv", sheet)})
preview = wait(upload.headers["Location"])
print("Ratings to add:", preview["added"], "Faults:", preview["faults"])
wait(call("POST", upload.headers["Location"] + "confirm/").headers["Location"])

print("Share that point to help:", wait("studies/pilot/results/")["metrics"]["points_to_help"]["value"])
print("Rows of labels:", len(call("GET", "studies/pilot/files/labels.jsonl").text.splitlines()))

freezing = call("POST", "releases/", json={"study": "pilot", "name": "help", "version": "1.0.0"})
freeze = wait(freezing.headers["Location"])["freeze"]
if freeze["error"]:
    sys.exit(freeze["error"])
print("Frozen:", freeze["release"], call("GET", f"releases/{freeze['release']}/").json()["sha256"])
