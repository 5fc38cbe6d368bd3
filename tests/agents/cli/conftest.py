"""`endpoint` serves a script of tool calls on loopback, in four wire formats."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-stands-for-the-real-key-0123456789"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 7
#: Each CLI's shell tool, and its arguments for a command.
SHELLS = {
    "exec_command": lambda command: {"cmd": command, "yield_time_ms": 30_000},
    "Bash": lambda command: {"command": command},
    "bash": lambda command: {"command": command, "description": "A step"},
    "run_shell_command": lambda command: {"command": command},
}
RESULT = re.compile(r'"role": "tool"|"(tool_result|function_call_output)"|"functionResponse":')


def chat(calls, stream):
    listed = [
        {"index": i, "id": id_, "type": "function", "function": {"name": n, "arguments": text}}
        for i, (id_, n, text) in enumerate(calls)
    ]
    message = {"role": "assistant"} | ({"tool_calls": listed} if calls else {"content": "Done."})
    end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": 107}
    head = {"id": "reply", "created": 1, "model": "scripted"}
    if not stream:
        return head | {"choices": [end | {"message": message}], "usage": usage}
    return [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [end | {"delta": {}}]},
        head | {"choices": [], "usage": usage},
    ]


def responses(calls, stream):
    message = {"type": "message", "role": "assistant"}
    items = [
        {"type": "function_call", "call_id": id_, "name": name, "arguments": text}
        for id_, name, text in calls
    ] or [message | {"content": [{"type": "output_text", "text": "Done."}]}]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": 107}
    head = {"id": "reply", "created_at": 1, "model": "scripted"}
    events = [{"type": "response.created", "response": head}]
    for index, item in enumerate(items):
        item = item | {"id": f"item_{item.get('call_id')}", "status": "completed"}
        events += [
            {"type": f"response.output_item.{step}", "output_index": index, "item": item}
            for step in ("added", "done")
        ]
    return [*events, {"type": "response.completed", "response": head | {"usage": usage}}]


def messages(calls, stream):
    blocks = [
        {"type": "tool_use", "id": id_, "name": name, "input": json.loads(text)}
        for id_, name, text in calls
    ] or [{"type": "text", "text": "Done."}]
    usage = {"input_tokens": 40, "cache_read_input_tokens": INPUT_TOKENS - 40, "output_tokens": 1}
    head = {"type": "message", "role": "assistant", "model": "scripted", "content": []}
    head["id"] = f"msg_{calls[0][0] if calls else 'end'}"
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    written = {"output_tokens": OUTPUT_TOKENS}
    if not stream:
        return head | end | {"content": blocks, "usage": usage | written}
    events = [{"type": "message_start", "message": head | {"usage": usage}}]
    for index, block in enumerate(blocks):
        if calls:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"type": "message_delta", "delta": end, "usage": written}
    return [*events, ending, {"type": "message_stop"}]


def gemini(calls, stream):
    parts = [{"functionCall": {"name": name, "args": json.loads(text)}} for _, name, text in calls]
    content = {"role": "model", "parts": parts or [{"text": "Done."}]}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


WIRES = {"/completions": chat, "/responses": responses, "/messages": messages, "/models/": gemini}


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        self.server.headers.append(str(self.headers))
        if self.server.errors:
            status, headers = self.server.errors.pop(0)
            return self.answer(status, json.dumps({"error": f"no, {KEY}"}), headers)
        if refusal := self.refusal(body):
            return self.answer(400, json.dumps({"error": {"message": refusal}}), {})
        wire = next(wire for part, wire in WIRES.items() if part in self.path)
        reply = wire(self.next_calls(body), body.get("stream"))
        if isinstance(reply, dict):
            return self.answer(200, json.dumps(reply), {"content-type": "application/json"})
        named = (f"event: {event['type']}\n" if "type" in event else "" for event in reply)
        text = "".join(f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(named, reply, strict=True))
        return self.answer(200, text, {"content-type": "text/event-stream"})

    def refusal(self, body):
        """What OpenAI's reasoning models do not take."""
        if not body.get("model", "").startswith("gpt-5"):
            return None
        if "max_tokens" in body:
            return "This model takes no max_tokens."
        if body.get("tools") and "/responses" not in self.path:
            return "This model calls tools only through /v1/responses."
        return None

    def next_calls(self, body):
        """A step is a command, or a list of (tool, arguments) to call at once."""
        tools = json.dumps(body.get("tools"))
        shell = next((name for name in SHELLS if f'"name": "{name}"' in tools), None)
        done = len(RESULT.findall(json.dumps(body)))
        steps = list(self.server.steps)
        if "COMPLETE_TASK_AND_SUBMIT" in json.dumps(body):  # how mini-swe-agent is told to end
            steps.append("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
        for step in steps if shell else ():
            calls = [(shell, SHELLS[shell](step))] if isinstance(step, str) else step
            if done <= 0:
                turn = len(self.server.requests)
                return [(f"call_{turn}_{i}", n, json.dumps(a)) for i, (n, a) in enumerate(calls)]
            done -= len(calls)
        return []

    def answer(self, status, text, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(no_real_endpoint, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.steps, server.errors, server.requests, server.headers = [], [], [], []
        server.key, server.tokens = KEY, (INPUT_TOKENS, OUTPUT_TOKENS)
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", url)
        for provider in ("OPENAI", "ANTHROPIC", "GEMINI"):
            monkeypatch.setenv(f"{provider}_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
