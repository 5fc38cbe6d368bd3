"""A loopback endpoint that asks any harness for the same commands, and sees them run."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

COMMANDS = 20


class Mock(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        #: One for each conversation that showed the output of every command.
        self.completed: list[None] = []

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        results = [str(m["content"]) for m in request["messages"] if m["role"] == "tool"]
        if len(results) < COMMANDS:
            # The output is not in the command's text, so only running it gives it.
            step = len(results)
            return _call(
                step, "bash", command=f"echo step-$((1000 + {step})) | tee note-{step}.txt"
            )
        if all(f"step-{1000 + number}" in text for number, text in enumerate(results)):
            self.completed.append(None)
        if "submit" in (tool["function"]["name"] for tool in request["tools"]):
            return _call(COMMANDS, "submit", answer="done")
        if _SUBMIT in json.dumps(request["messages"][:2]):
            return _call(COMMANDS, "bash", command=f"echo {_SUBMIT}")
        return {"role": "assistant", "content": "Done."}


#: How mini-swe-agent asks to be told that the work is over.
_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def _call(number: int, name: str, **arguments: str) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{number}", "type": "function", "function": function}
    return {"role": "assistant", "content": "Next.", "tool_calls": [call]}


class _Handler(BaseHTTPRequestHandler):
    server: Mock
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        message = self.server.reply(
            json.loads(self.rfile.read(int(self.headers["content-length"])))
        )
        reason = "tool_calls" if "tool_calls" in message else "stop"
        body = json.dumps(
            {
                "id": "mock",
                "object": "chat.completion",
                "created": 0,
                "model": "m",
                "choices": [{"index": 0, "message": message, "finish_reason": reason}],
                "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
            }
        ).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving() -> Iterator[Mock]:
    with Mock() as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield mock
        mock.shutdown()
