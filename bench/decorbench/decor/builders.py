"""The builder for a subject: it cannot write to the checkout, and keeps its credentials secret."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.registry import settings_of
from decorbench.ecosystems.settings import PackageManagerSettings
from decorbench.plan.plan import Plan

#: The names of the files in which projects keep their credentials.
CREDENTIAL_FILES = (".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".env", ".env.local", ".envrc")


def builder_for(plan: Plan, folder: Path) -> Builder:
    # Package managers keep their caches in the home folder, so a checkout that holds it stays open.
    closed = (c for c in plan.checkouts if not Path.home().is_relative_to(c))
    # A toolchain may be installed inside the checkout, and stays when that is hidden.
    mounts = plan.ecosystem.toolchain().mounts
    return Builder(folder, settings_for(plan), mounts=mounts, checkouts=tuple(closed))


def settings_for(plan: Plan) -> PackageManagerSettings:
    subject = plan.subject
    texts = (*subject.requires, *subject.packages, *_credential_texts(plan))
    return replace(settings_of(plan.ecosystem), passed=subject.pass_env).knowing(texts)


def _credential_texts(plan: Plan) -> Iterator[str]:
    for file in (checkout / name for checkout in plan.checkouts for name in CREDENTIAL_FILES):
        with suppress(OSError):
            yield file.read_text(errors="replace")
