"""The builder for a subject: it cannot write to the checkout, and keeps its credentials secret."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.registry import settings_of
from decorbench.plan.plan import Plan

#: The names of the files in which projects keep their credentials.
CREDENTIAL_FILES = (".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".env", ".env.local", ".envrc")


def builder_for(plan: Plan, folder: Path) -> Builder:
    subject = plan.subject
    texts = (*subject.requires, *subject.packages, *_credential_texts(plan))
    # Package managers keep their caches in the home folder, so a checkout that holds it stays open.
    closed = (c for c in plan.checkouts if not Path.home().is_relative_to(c))
    settings = settings_of(plan.ecosystem).knowing(texts)
    # A toolchain may be installed inside the checkout, and stays when that is hidden.
    mounts = plan.ecosystem.toolchain().mounts
    return Builder(folder, settings, mounts=mounts, checkouts=tuple(closed))


def _credential_texts(plan: Plan) -> Iterator[str]:
    for file in (checkout / name for checkout in plan.checkouts for name in CREDENTIAL_FILES):
        with suppress(OSError):
            yield file.read_text(errors="replace")
