"""An OpenAI-compatible endpoint on loopback, which answers as a test tells it to."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOW = json.dumps({"risk_level": "low"})
_ids = itertools.count(1)


@dataclass
class Raw:
    """A response as it goes down the wire. A status of None hangs up instead."""

    status: int | None
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


def completion(content=LOW, finish="stop", *, usage=(100, 10), model="served-1", id=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Raw(200, {"id": id or f"reply-{next(_ids)}", "model": model, "choices": [choice], "usage": counts})


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


class Server(ThreadingHTTPServer):
    """`answer` is a text, a `Raw`, a function of the `Request`, or a list whose last entry repeats."""

    request_queue_size = 256

    def __init__(self, answer=LOW):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock, self.in_flight, self.most_in_flight = threading.Lock(), 0, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def respond(self, request):
        with self.lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            answer = self.answer
            if isinstance(answer, list):
                answer = answer.pop(0) if len(answer) > 1 else answer[0]
        answer = answer(request) if callable(answer) else answer
        with self.lock:
            self.in_flight -= 1
        return answer if isinstance(answer, Raw) else completion(answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        raw = self.server.respond(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if raw.status is None:
            self.close_connection = True
            return
        text = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        content = text if isinstance(text, bytes) else text.encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *_):
        pass
