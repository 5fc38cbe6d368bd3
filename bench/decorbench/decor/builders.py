"""The builder for a subject: it cannot write to the checkout, and keeps its credentials secret."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.registry import SETTINGS, new_builder
from decorbench.plan.plan import Plan
from decorbench.sandbox.spec import same_place

#: The names of the files in which projects keep their credentials.
CREDENTIAL_FILES = (".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", ".env", ".env.local", ".envrc")


def builder_for(plan: Plan, folder: Path) -> Builder:
    subject = plan.subject
    texts = (*subject.requires, *subject.packages, *_credential_texts(plan))
    # Package managers keep their caches in the home folder, so a checkout that holds it stays open.
    closed = (c for c in plan.checkouts if not Path.home().is_relative_to(c))
    builder = replace(new_builder(folder), settings=SETTINGS.knowing(texts))
    return builder.plus(mounts=[same_place(checkout) for checkout in closed])


def _credential_texts(plan: Plan) -> Iterator[str]:
    for file in (checkout / name for checkout in plan.checkouts for name in CREDENTIAL_FILES):
        with suppress(OSError):
            yield file.read_text(errors="replace")
