"""Lets code in the sandbox tell the watcher about what starts no process of its own.

A mark is `true`, run under the name MARK. The watcher sees it like any other program, in order
and paused, so a snapshot taken then is exact.
"""

import json
from pathlib import Path

from decorbench.plan.subject import Subject
from decorbench.sandbox.sandbox import CONTROL, Sandbox
from decorbench.sandbox.spec import SandboxSpec

MARK = "decorbench-mark"
_HOOKS = {"python": ("python_hook.py",), "node": ("node_hook.cjs", "node_loader.mjs")}


def hook_sandbox_spec(subject: Subject) -> SandboxSpec:
    """Python needs nothing here: a .pth file in the decor runs its hook wherever there is one."""
    if subject.ecosystem == "node" and any(g.function for g in subject.generators):
        return SandboxSpec(env={"NODE_OPTIONS": f"--require {CONTROL}/node_hook.cjs"})
    return SandboxSpec()


def install_hooks(sandbox: Sandbox, subject: Subject) -> None:
    functions = [[g.name, *g.function.rsplit(":", 1)] for g in subject.generators if g.function]
    if functions:
        sandbox.provide("functions.json", json.dumps(functions))
        for name in _HOOKS[subject.ecosystem]:
            sandbox.provide(name, Path(__file__).with_name(name).read_bytes())
