"""Times what the gateway adds to a request and to a streamed event. Run it with no arguments."""

import json
import multiprocessing
import os
import socket
import statistics
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection

from decorbench.ledger.events import ModelTurn
from decorbench.models.endpoint import Endpoint
from decorbench.models.gateway.server import open_gateway
from decorbench.paths import scratch

REQUESTS = 200
PAUSE = 0.05
WORD = b'data: {"choices": [{"delta": {"content": "word "}}]}\n\n'
END = b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'


class Model(BaseHTTPRequestHandler):
    """Replies with 50 words at once, or to a short request with its clock, now and then."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        is_slow = len(self.rfile.read(int(self.headers["content-length"]))) < 100
        self.send_response(200)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for _ in range(20 if is_slow else 0):
            time.sleep(PAUSE)
            self.send_chunk(b": %f\n\n" % time.monotonic())
        self.send_chunk(WORD * 50 + END)
        self.send_chunk(b"")

    def send_chunk(self, chunk: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, format: str, *args: object) -> None:
        pass


class UnlimitedTrial:
    limit_reached = None
    reply_timeout = 60.0

    def record(self, event: ModelTurn) -> None:
        pass

    def credit_time(self, seconds: float) -> None:
        pass


def serve_gateway(model_port: int, port: socket.socket, parent: Connection) -> None:
    """Answers each message from the parent with its CPU time so far."""
    url = f"http://127.0.0.1:{model_port}/v1"
    endpoint = Endpoint("openai", "scripted", url, "OPENAI_API_KEY", "sk-a-dummy-key")
    with scratch() as folder, open_gateway(endpoint, folder / "gateway", UnlimitedTrial()):
        handoff = socket.socket(socket.AF_UNIX)
        handoff.connect(str(folder / "gateway"))
        socket.send_fds(handoff, [b"."], [port.fileno()])
        while parent.recv():
            parent.send(time.process_time())


def round_trip(client: HTTPConnection, body: bytes) -> float:
    began = time.perf_counter()
    client.request("POST", "/v1/chat/completions", body)
    assert client.getresponse().read().endswith(END)
    return time.perf_counter() - began


def event_delay(client: HTTPConnection) -> float:
    client.request("POST", "/v1/chat/completions", b"{}")
    ticks = (line for line in client.getresponse() if line.startswith(b":"))
    return statistics.median(time.monotonic() - float(line[1:]) for line in ticks)


def main() -> None:
    os.environ["no_proxy"] = "*"
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    port = socket.create_server(("127.0.0.1", 0))
    ours, theirs = multiprocessing.Pipe()
    fork = multiprocessing.get_context("fork")
    fork.Process(target=model.serve_forever, daemon=True).start()
    gateway = fork.Process(
        target=serve_gateway, args=(model.server_port, port, theirs), daemon=True
    )
    gateway.start()

    def cpu() -> float:
        ours.send(True)
        return float(ours.recv())

    direct = HTTPConnection("127.0.0.1", model.server_port)
    through = HTTPConnection(*port.getsockname())
    for kilobytes in (10, 100, 500):
        message = {"content": 'a "line" of output\n' * 45}
        turns = [message | {"role": role} for role in ("assistant", "user") * (kilobytes // 2)]
        body = json.dumps({"stream": True, "messages": turns}).encode()
        round_trip(through, body)
        before = cpu()
        added = [round_trip(through, body) - round_trip(direct, body) for _ in range(REQUESTS)]
        print(
            f"a request of {kilobytes} kB: {statistics.median(added) * 1000:.1f} ms added (median),"
            f" {(cpu() - before) / REQUESTS * 1000:.1f} ms of CPU"
        )
    delay = event_delay(through) - event_delay(direct)
    print(f"an event, with {PAUSE * 1000:g} ms before the next: {delay * 1000:.1f} ms added")
    ours.send(False)
    gateway.join()


if __name__ == "__main__":
    main()
