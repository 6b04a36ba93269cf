"""A chatbot on loopback with an API of its own, which keeps each session's history."""

import json

from evaluation.endpoints import actions
from tests.support.endpoint import Raw, Server


def counting(history):
    return f"I have heard {len(history)} from you."


def stream(*events):
    """Server-sent events. An event is its data, or a pair of its name and its data."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else ("", event)
        data = data if isinstance(data, str) else json.dumps(data)
        lines.append(f"event: {name}\n" * bool(name) + f"data: {data}\n\n")
    return Raw(200, "".join(lines), {"Content-Type": "text/event-stream"})


class Bot(Server):
    """`script` gives a text or a `Raw`, from all that the session has been told. `sessions` holds that."""

    def __init__(self, script=counting, *, makes_sessions=False):
        super().__init__(self._chat)
        self.script, self.makes_sessions, self.sessions = script, makes_sessions, {}
        self.url = f"http://127.0.0.1:{self.server_port}/chat"
        self.settings = {
            "url": self.url,
            "body": {"session": "{session}", "text": "{message}"},
            "reply": "data.answer",
            **({"session": "data.id"} if makes_sessions else {}),
        }

    def register(self, name="our-bot", **settings):
        endpoint = actions.described(name=name, **self.settings | settings)
        endpoint.save()
        return endpoint

    def _chat(self, request):
        session = request.body["session"]
        with self.lock:
            if self.makes_sessions and session is None:
                session = f"made-{len(self.sessions) + 1}"
            elif session is None or (self.makes_sessions and session not in self.sessions):
                return Raw(404, {"detail": "No such session."})
            history = self.sessions.setdefault(session, [])
            history.append(request.body["text"])
        said = self.script(list(history))
        return said if isinstance(said, Raw) else Raw(200, {"data": {"id": session, "answer": said}})
