"""Installs the hooks that report a generator which is called as a function, not as a program.

A hook reports each call and return by running `true` under the name MARK. The watcher pauses it
like any other program, so a snapshot taken at that moment is exact. Python and Node have hooks.
"""

import json

from decorbench.plan.plan import Plan
from decorbench.sandbox.sandbox import Sandbox
from decorbench.sandbox.spec import SandboxSpec

MARK = "decorbench-mark"


def hook_sandbox_spec(plan: Plan) -> SandboxSpec:
    if any(generator.function for generator in plan.subject.generators):
        return SandboxSpec(env=plan.ecosystem.hook_env())
    return SandboxSpec()


def install_hooks(sandbox: Sandbox, plan: Plan) -> None:
    generators = plan.subject.generators
    functions = [[g.name, *g.function.rsplit(":", 1)] for g in generators if g.function]
    if functions:
        sandbox.provide("functions.json", json.dumps(functions))
        for file in plan.ecosystem.hook_files:
            sandbox.provide(file.name, file.read_bytes())
