"""`endpoint` is a scripted stand-in for a paid model. `workspace` is an app in a real sandbox."""

import json
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from decorbench.agents.agent import AgentTask
from decorbench.agents.builtin import BuiltinAgent
from decorbench.decor.build import Decor
from decorbench.decor.copies import Copy
from decorbench.ecosystems.registry import shipped_ecosystems
from decorbench.ledger.dependencies import Dependencies
from decorbench.ledger.events import open_log
from decorbench.ledger.files import Store
from decorbench.ledger.recorder import CallRecorder
from decorbench.ledger.snapshots import Snapshotter
from decorbench.ledger.summaries import count_harness_actions
from decorbench.models import failures
from decorbench.models.choose import choose_model
from decorbench.plan.budget import Budget
from decorbench.plan.harness import Harness
from decorbench.progress import Silent
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import APP, Mount, SandboxSpec
from decorbench.schema.prompt import Prompt
from decorbench.trials.budget import BudgetTracker, Spending
from decorbench.trials.shell import SandboxShell


@dataclass
class Raw:
    """An HTTP response. `content_length` overrides the body's true length."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)
    delay: float = 0
    content_length: int | None = None


class ScriptedEndpoint(ThreadingHTTPServer):
    """Each reply is a text, a (tool, arguments), a list of those, a Raw, or a function for one."""

    KEY = "sk-dummy-0123456789"
    raw = Raw

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.headers, self.counts = [], [], [], True
        #: A provider's rule sees each request first, and returns a Raw if it has an answer.
        self.rule, self.paths = None, []

    def last_message(self, number):
        """The last message of a request, as text."""
        content = self.requests[number]["messages"][-1]["content"]
        return content if isinstance(content, str) else json.dumps(content)

    def answer(self, path):
        self.paths.append(path)
        if self.rule and (answer := self.rule(self.requests[-1])):
            return answer
        reply = self.replies.pop(0) if self.replies else "Done."
        reply = reply() if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        text = reply if isinstance(reply, str) else None
        calls = [] if isinstance(reply, str) else reply if isinstance(reply, list) else [reply]
        calls = {f"id{len(self.requests)}_{n}": call for n, call in enumerate(calls)}
        body = (self._message if path == "/v1/messages" else self._completion)(text, calls)
        return Raw(200, body if self.counts else {**body, "usage": None})

    def _completion(self, text, calls):
        called = [
            {"id": id, "function": {"name": n, "arguments": a if type(a) is str else json.dumps(a)}}
            for id, (n, a) in calls.items()
        ]
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return {"choices": [{"message": {"content": text, "tool_calls": called}}], "usage": usage}

    def _message(self, text, calls):
        content = [{"type": "thinking", "thinking": "Hm.", "signature": "signed"}]
        content += [{"type": "text", "text": text}] if text else []
        content += [
            {"type": "tool_use", "id": id, "name": n, "input": a} for id, (n, a) in calls.items()
        ]
        usage = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10}
        return {"content": content, "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        raw = self.server.answer(self.path)
        body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        time.sleep(raw.delay)
        with suppress(ConnectionError):
            self.send_response(raw.status)
            for name, value in {
                "Content-Length": raw.content_length or len(body),
                **raw.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def short_retry_waits(monkeypatch):
    """With the real waits, each request to a mock that has failed would take half a minute."""
    monkeypatch.setattr(failures, "FIRST_WAIT", 0.001)


@pytest.fixture
def endpoint(no_real_endpoint, monkeypatch):
    with ScriptedEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for provider, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
            url = f"http://127.0.0.1:{server.server_port}{path}"
            monkeypatch.setenv(f"{provider}_BASE_URL", url)
            monkeypatch.setenv(f"{provider}_API_KEY", server.KEY)
        yield server
        server.shutdown()


class Workspace:
    """An app with a real sandbox, shell and ledger, but with no subject."""

    def __init__(self, folder, stack):
        self.app, self._folder, self._stack = folder / "app", folder, stack
        self.app.mkdir()

    def open_shell(self, budget=None, price=None):
        budget, store = budget or Budget(), Store(self._folder / "objects")
        sandbox_spec = SandboxSpec(
            mounts=(Mount(self.app, APP, writable=True),), cwd=APP, path=(f"{APP}/bin",)
        )
        sandbox = self._stack.enter_context(open_sandbox(sandbox_spec))
        log = self._stack.enter_context(open_log(self._folder / "log", lambda _: None))
        recorder = CallRecorder(
            sandbox, Snapshotter(self.app, store), self._dependencies(store, log), log
        )
        self.events = log.events
        self.budget_tracker = BudgetTracker(budget, price, Spending(budget.run))
        self.shell = SandboxShell(log, store, budget, self.budget_tracker)
        self.shell.attach(sandbox, recorder)
        return self.shell

    def _dependencies(self, store, log):
        """An empty set of dependencies, as a decor would have installed it."""
        (self._folder / "seal").touch()
        copy = Copy(
            Decor(self._folder, None, shipped_ecosystems()["python"], SandboxSpec(), None),
            self._folder,
        )
        copy.reinstall()
        return Dependencies(copy, store, log)

    def work(self, *flags, model="openai:m", parts=("TABLE a", "TABLE b"), **options):
        agent = BuiltinAgent(choose_model(model, Silent()), Harness().with_flags(flags))
        with agent.ready():
            agent.work(
                AgentTask("task", Prompt("The request.", parts), 0), self.open_shell(**options)
            )

    @property
    def acts(self):
        return count_harness_actions(self.events)


@pytest.fixture
def workspace(tmp_path):
    with ExitStack() as stack:
        yield Workspace(tmp_path, stack)
