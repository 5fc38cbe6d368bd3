"""`gateway` is the real one, between an HTTP client and an endpoint that gives canned answers."""

import json
import socket
import threading
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from decorbench.models import failures
from decorbench.models.endpoint import Endpoint
from decorbench.models.gateway.server import open_gateway

KEY = "sk-stands/for-the-real-key"


@pytest.fixture(autouse=True)
def short_retry_waits(monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT", 0.001)


class Canned(BaseHTTPRequestHandler):
    """An answer is (status, headers, steps). A step is bytes to send, or an event to wait for."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.received.append((self.path, self.headers, body))
        status, headers, steps = self.server.answers.pop(0)
        with suppress(OSError):
            if status:
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for step in steps:
                self.wfile.write(step) if isinstance(step, bytes) else step.wait(5)

    def log_message(self, *_):
        pass


class Gateway:
    """Stands in for the trial as well, and keeps what the gateway reports to it."""

    key = KEY

    def __init__(self, server, socket_path, stack):
        self.answers, self.received = server.answers, server.received = [], []
        self.turns, self.credited, self.limit_reached = [], [], None
        self.record, self.credit_time = self.turns.append, self.credited.append
        self._url = f"http://127.0.0.1:{server.server_port}/v1"
        self._socket_path, self._stack = socket_path, stack

    def open(self, reply_timeout=10):
        self.reply_timeout = reply_timeout
        endpoint = Endpoint("openai", "chosen", self._url, "OPENAI_API_KEY", KEY)
        opened = open_gateway(endpoint, self._socket_path, self)
        self.handoff = self._stack.enter_context(socket.socket(socket.AF_UNIX))
        self.exchanges = self._stack.enter_context(opened)
        self.handoff.connect(str(self._socket_path))
        with socket.create_server(("127.0.0.1", 0)) as port:
            socket.send_fds(self.handoff, [b"."], [port.fileno()])
            self._address = port.getsockname()
        return self

    def send(self, path="/v1/chat/completions", method="POST", headers=None):
        client = HTTPConnection(*self._address, timeout=5)
        self._stack.callback(client.close)
        body = {"model": "other", "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
        client.request(method, path, json.dumps(body), headers or {})
        return client

    def ask(self, *args, **options):
        response = self.send(*args, **options).getresponse()
        return response.status, response.read()

    def close_and_check(self):
        self._stack.close()
        self.exchanges.require_served()


@pytest.fixture
def gateway(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Canned) as server, ExitStack() as stack:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Gateway(server, tmp_path_factory.mktemp("socket") / "gateway", stack)
        server.shutdown()
