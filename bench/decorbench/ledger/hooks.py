"""Installs the hooks that report a generator which is called as a function, not as a program.

A hook reports each call and return by running `true` under the name MARK. The watcher pauses it
like any other program, so a snapshot taken at that moment is exact. Each ecosystem has its hook.
"""

import json

from decorbench.ecosystems.registry import ECOSYSTEMS
from decorbench.plan.subject import Subject
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec

MARK = "decorbench-mark"


def hook_sandbox_spec(subject: Subject) -> SandboxSpec:
    if any(generator.function for generator in subject.generators):
        return SandboxSpec(env=ECOSYSTEMS[subject.ecosystem].hook_env())
    return SandboxSpec()


def install_hooks(sandbox: Sandbox, subject: Subject) -> None:
    functions = [[g.name, *g.function.rsplit(":", 1)] for g in subject.generators if g.function]
    if functions:
        sandbox.provide("functions.json", json.dumps(functions))
        for file in ECOSYSTEMS[subject.ecosystem].hook_files:
            sandbox.provide(file.name, file.read_bytes())
