"""A scripted endpoint on loopback, and builds whose fills really run but whose timings are synthetic."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from calib.cli import main
from calib.places.local import process as local
from tests.agent.fills import ARCH
from tests.pipeline.conftest import SyntheticMachine

KEY = "sk-synthetic-0123456789"


class Endpoint(ThreadingHTTPServer):
    """It gives `replies` in order, and the last for ever.

    A reply is a fill, a text, a tuple of status, body and headers, or a function that makes one.
    """

    daemon_threads, key = True, KEY

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.keys = [], [], []
        self.closing = threading.Event()

    def says(self, *replies):
        self.replies = list(replies)

    def told(self, request=-1):
        return self.requests[request]["messages"][-1]["content"]

    @staticmethod
    def completion(content, finish_reason="stop", tokens=1000, **message):
        choice = {
            "message": {"role": "assistant", "content": content, **message},
            "finish_reason": finish_reason,
        }
        return 200, {"choices": [choice], "usage": {"total_tokens": tokens}}, {}

    @staticmethod
    def error(status, message, **headers):
        return status, {"error": {"message": message}}, {"retry-after-ms": "1", **headers}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request)
        server.keys.append(self.headers["authorization"])
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply(request) if callable(reply) else reply
        if server.closing.is_set():
            return
        if not isinstance(reply, tuple):
            reply = server.completion(reply if isinstance(reply, str) else json.dumps(reply))
        status, body, headers = reply
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(monkeypatch, tmp_path):
    server = Endpoint()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    # It speaks plain HTTP, and each client would take longer to load the certificates than to ask.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


class FillingMachine(SyntheticMachine):
    def __init__(self, folder):
        super().__init__(folder)
        self.real = local.LocalHost()
        self.spec, self.fills = folder / "spec.cal", folder / "spec.fills"

    def run(self, process):
        """A fill's first visit is real, so that one which crashes or computes something else is seen to."""
        if process.confined and not self.visits[process.binary.name]:
            impatient = replace(process, arguments=[*process.arguments[:2], *process.arguments[10:]])
            real = json.loads(self.real.run(impatient))
            if not all(point["correct"] for point in real["points"]):
                raise local.RunFailed("the benchmark computed a wrong result")
        return super().run(process)

    def _cycles(self, name, point):
        return (
            500
            if name.startswith("stream")
            else super()._cycles(name.partition("_fill")[0] if "chase" in name else name, point)
        )

    def fill_path(self, name="turn_latency", arch=ARCH):
        return self.fills / f"{name}.{arch}.json"

    def save(self, fill, name="turn_latency", arch=ARCH):
        self.fills.mkdir(exist_ok=True)
        self.fill_path(name, arch).write_text(fill if isinstance(fill, str) else json.dumps(fill))

    def saved(self, name="turn_latency", arch=ARCH):
        return json.loads(self.fill_path(name, arch).read_text())

    def calib(self, command, *words):
        return CliRunner().invoke(
            main, [command, str(self.spec), *map(str, words)], obj=self, catch_exceptions=False
        )


@pytest.fixture
def project(tmp_path, monkeypatch):
    machine = FillingMachine(tmp_path)
    # Drawing the report takes longer than the rest of such a build, and one test looks at it.
    monkeypatch.setattr("calib.report.page.render_page", lambda *_: "")
    return machine
