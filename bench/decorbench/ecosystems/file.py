"""The keys of a file in decors/ecosystems/."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from decorbench.document import Document

Word = Annotated[str, Meta(min_length=1)]
#: A folder at the app's root. A deeper one could be swapped for a link before it is mounted.
FolderName = Annotated[str, Meta(pattern=r"^\.?\w[\w.-]*$")]


@dataclass(frozen=True)
class Requirements:
    """How a file of the app asks for packages."""

    file: Word
    #: A regular expression for one package. Its first group is the name.
    pattern: Word
    #: The same package as an entry of `requires`, made of the pattern's groups.
    request: Word = r"\1"


@dataclass(frozen=True)
class EcosystemFile:
    """docs/languages.md describes each key."""

    version: int = 1
    description: str = ""
    #: The bench's own code packs and installs, in place of the commands below.
    builtin: Literal["python", "node"] | None = None

    # The machine
    toolchain: tuple[Word, ...] = ()
    debian_packages: str = ""
    runtime: str = ""
    machine_folders: tuple[Annotated[str, Meta(pattern="^/.")], ...] = ()
    user_variables: tuple[Word, ...] = ()
    user_files: tuple[Word, ...] = ()

    # Packing and installing
    archives: tuple[Word, ...] = ()
    inner_archive: str = ""
    pack: tuple[str, ...] = ()
    fetch: tuple[str, ...] = ()
    install: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    pins: str = ""
    env: dict[str, str] = field(default_factory=dict)
    build_env: dict[str, str] = field(default_factory=dict)

    # The app's files
    dependency_folders: tuple[FolderName, ...] = ()
    sources: tuple[Word, ...] = ()
    locks: tuple[Word, ...] = ()
    build_output: tuple[Word, ...] = ()
    requirements: tuple[Requirements, ...] = ()

    # The usual commands
    installers: tuple[Word, ...] = ()
    formatters: tuple[Word, ...] = ()
    builds: tuple[Word, ...] = ()
    launchers: tuple[Word, ...] = ()

    # `bench init`
    manifests: tuple[Word, ...] = ()
    programs: tuple[Word, ...] = ()
    example_driver: str = ""


def read_ecosystem_file(path: Path, defaults: EcosystemFile) -> EcosystemFile:
    """A key that the file leaves out comes from `defaults`, unless the ecosystem is built in."""
    document = Document.open(path)
    file = document.parse(EcosystemFile)
    for key in ("installers", "formatters", "builds", "launchers"):
        document.require_commands((key,), getattr(file, key))
    for index, pattern in enumerate(file.user_variables):
        _require_pattern(document, ("user_variables", index), pattern, "")
    for index, form in enumerate(file.requirements):
        key_path = ("requirements", index, "pattern")
        _require_pattern(document, key_path, form.pattern, rf"\1{form.request}")
    if file.builtin:
        return file
    return replace(defaults, **{key: getattr(file, key) for key in tomllib.loads(document.text)})


def _require_pattern(
    document: Document, key: tuple[str | int, ...], pattern: str, template: str
) -> None:
    try:
        re.sub(pattern, template, "")
    except (re.error, IndexError) as error:
        raise document.error(key, f"this regular expression cannot be used: {error}.") from None
