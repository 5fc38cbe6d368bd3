"""Two real decors, built once each, in whose copies a test plants its leak."""

import json
import shutil
import subprocess
import uuid
from dataclasses import replace

import pytest

from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import build_decor
from decorbench.errors import RefusalError
from decorbench.plan.plan import RunOptions
from decorbench.plan.project import Project
from decorbench.progress import Silent
from decorbench.runs.planning import make_plan
from decorbench.sandbox.spec import Mount, SandboxSpec

PROSE = "# Why the generator is written as it is, at a length that is no coincidence.\n"
MAP = json.dumps({"version": 3, "sources": ["a.ts"], "sourcesContent": [None, "let a: number"]})
INLINE = "eyJzb3VyY2VzQ29udGVudCI6WyJsZXQgYTogbnVtYmVyIl19"
WIDGET = {
    "package.json": '{"name": "@acme/widget", "version": "1.0.0", "files": ["lib"]}',
    "lib/index.js": "module.exports = 1\n//# sourceMappingURL=index.js.map\n",
    "lib/index.js.map": MAP,
    "lib/bare.js.map": '{"version": 3, "sources": ["a.ts"], "sourcesContent": [null]}',
    "lib/inline.mjs": f"//# sourceMappingURL=data:application/json;charset=utf-8;base64,{INLINE}\n",
    "lib/index.d.ts": "export declare const one: number\n",
    "lib/index.d.mts": "export declare const one: number\n",
    "lib/[id]/page.ts": "export const page: number = 1\n",
    "src/core.ts": f"// {PROSE}export const one: number = 1\n",
    "bench.toml": """
        [subject]
        name = "widget"
        ecosystem = "node"
        archives = ["*.tgz"]
        generators = [{name = "any", program = "node"}]
    """,
}


class AuditedDecor:
    def __init__(self, plan, decor, scratch):
        self.plan, self.checkout, self.scratch = plan, plan.home, scratch
        folder = scratch / uuid.uuid4().hex
        # pip has most of the files, and no test needs it.
        shutil.copytree(decor.folder, folder, symlinks=True, ignore=shutil.ignore_patterns("pip"))
        self.decor = replace(decor, folder=folder, entry=None)

    def plant(self, script):
        """Run bash in the built app, as a scaffold would have."""
        site = next(self.decor.folder.glob("venv/lib/*/site-packages"), "")
        git = 'git() { command git -c user.name=a -c user.email=a@example.org "$@"; }'
        names = f"C='{self.checkout}' SITE='{site}' T='{self.scratch}'"
        command = ["bash", "-ec", f"{git}; {names}; {script}"]
        subprocess.run(command, cwd=self.decor.folder / "app", check=True, capture_output=True)
        return self

    def show(self, host, inside):
        sandbox_spec = self.decor.sandbox_spec.plus(SandboxSpec((Mount(host, inside),)))
        self.decor = replace(self.decor, sandbox_spec=sandbox_spec)
        return self

    def subject(self, **changes):
        self.plan = replace(self.plan, subject=replace(self.plan.subject, **changes))
        return self

    def audit(self):
        return audit_decor(self.plan, self.decor)

    def refusal(self):
        with pytest.raises(RefusalError) as refused:
            self.audit().require_sources_unreachable()
        return str(refused.value)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def built(checkout):
    project = Project.open(checkout / "bench.toml")
    plan = make_plan(project, RunOptions(), ("names", "types", "nullability", "keys", "indexes"))
    return plan, build_decor(plan, Silent())


@pytest.fixture(scope="package")
def built_acme(acme_checkout, tmp_path_factory):
    checkout = shutil.copytree(acme_checkout, tmp_path_factory.mktemp("audit") / "chèck out")
    extras = ("notes/design.md", "examples/blog/conf/site.ini", ".editorconfig", "vendor/six.py")
    write(checkout, {name: f"{PROSE}# {name}\n" for name in extras})
    return built(checkout)


@pytest.fixture(scope="package")
def built_widget(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("audit") / "widget"
    write(checkout, WIDGET)
    subprocess.run(["npm", "pack"], cwd=checkout, check=True, capture_output=True)
    return built(checkout)


@pytest.fixture
def acme(built_acme, tmp_path):
    return AuditedDecor(*built_acme, tmp_path)


@pytest.fixture
def widget(built_widget, tmp_path):
    return AuditedDecor(*built_widget, tmp_path)
