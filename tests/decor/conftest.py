"""`author`: a checkout with a bench.toml, in a folder whose name has a space and an accent."""

import json
import subprocess
from contextlib import nullcontext

import pytest

from decorbench.decor.build import build_decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import DecorError
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Project
from decorbench.runs.planning import make_plan
from decorbench.sandbox.sandbox import open_sandbox

ASKS = ("names", "types", "nullability", "keys", "indexes")


class Author:
    """It is also the `Progress` of its builds, so that a test can see which steps ran."""

    def __init__(self, root):
        self.root = root
        self.steps = []
        self.messages = []

    def write(self, files):
        for name, content in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content if isinstance(content, str) else json.dumps(content))
            if file.read_text().startswith("#!"):
                file.chmod(0o755)

    def describe(self, ecosystem, program="gen", **keys):
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        head = f'[subject]\nname = "{self.root.parent.name}"\necosystem = "{ecosystem}"\n'
        generators = f'generators = [{{name = "entity", program = "{program}"}}]\n'
        self.write({"bench.toml": head + lines + generators})

    def git(self, *words):
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.check_output(git, cwd=self.root, text=True).strip()

    def commit(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "A commit")

    def plan(self, decor=None):
        return make_plan(Project.open(self.root / "bench.toml"), RunOptions(decor=decor), ASKS)

    def build(self, decor=None):
        self.steps = []
        return build_decor(self.plan(decor), self)

    def fault(self):
        with pytest.raises(DecorError) as raised:
            self.build()
        return str(raised.value)

    def in_trial(self, decor, command):
        with fresh_copy(decor) as copy, open_sandbox(copy.sandbox_spec) as sandbox:
            result = sandbox.run(command, seconds=120)
        assert result.ok, result.output
        return result.output

    def snapshot(self):
        return {path: path.lstat().st_mtime_ns for path in self.root.rglob("*")}

    def say(self, text):
        self.messages.append(text)

    def task(self, label, total):
        self.steps.append(label.split()[0])
        return nullcontext()


@pytest.fixture
def author(tmp_path):
    return Author(tmp_path / "my fràmework")
