"""A language model on loopback that answers each request with the next step of a script."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted_model.apis import BY_PATH_ENDING
from tests.scripted_model.steps import Fail, Hang

ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


@dataclass(frozen=True)
class Request:
    path: str
    body: dict

    @property
    def text(self):
        """Every string in the request: prompts, tool results and tool descriptions."""
        return "\n".join(value for _, value in _strings(self.body))

    @property
    def tools(self):
        """The names of the tools on offer. Codex puts them in its input, and most in another's description."""
        offered = [part.get("tools") for part in (self.body, *self.body.get("input", ()))]
        names = {value for key, value in _strings(offered) if key == "name"}
        return names | set(re.findall(r"declare const tools: \{ (\w+)\(", self.text))


class ScriptedModel:
    """A context manager. `requests` holds what it was asked, oldest first."""

    def __init__(self):
        self.requests = []
        self.closed = threading.Event()
        self._steps, self._then = [], None
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps, then=None):
        """Each step answers one request, and `then` all later ones. Either may be a function of the Request."""
        self._steps, self._then = list(steps), then

    def next_step(self, request):
        with self._lock:
            self.requests.append(request)
            step = self._steps.pop(0) if self._steps else self._then or Fail(400, "The script has ended.")
            number = len(self.requests)
        return step(request) if callable(step) else step, number


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # An agent may be ended in mid-request.
            super().handle()

    def do_GET(self):
        if self.path.endswith("/v1/models"):
            self._send(200, {"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        else:
            self._send(404, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in BY_PATH_ENDING.items() if path.endswith(ending)), None)
        if api is None:
            self._send(404, {})
            return
        request = Request(path, json.loads(body))
        step, number = self.server.model.next_step(request)
        if isinstance(step, Hang):
            self.server.model.closed.wait()
        elif isinstance(step, Fail):
            kind = ERROR_TYPES.get(step.status, "api_error")
            error = {"type": kind, "code": step.status, "message": step.message, **step.details}
            self._send(step.status, {"type": "error", "error": error}, step.headers)
        else:
            self._send(200, api(step, request, number), step.headers)

    def _send(self, status, answer, headers=None):
        streamed = isinstance(answer, list)
        body = ("".join(map(_event, answer)) if streamed else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _strings(value, key=""):
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)
