"""Packs a copy of a checkout, as its release would."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from decorbench.cache import walk
from decorbench.ecosystems.base import PACKAGING_FAULT, Ecosystem
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.packages import Package
from decorbench.errors import DecorError, InputError


def pack(
    builder: Builder, checkout: str, commands: Sequence[str], ecosystem: Ecosystem, language: str
) -> list[Package]:
    """The packages made of the copy at `checkout`, by `commands` or else in the usual way."""
    if commands:
        equipped = ecosystem.equip(builder, checkout, commands)
        files = _made_by(commands, equipped, checkout, ecosystem.suffixes)
    else:
        ecosystem.pack(builder, checkout)
        files = sorted((builder.folder / "archives").iterdir())
    if not files:
        ran = "".join(f"\n  $ {command}" for command in commands)
        why = (
            f"These commands wrote no {' or '.join(ecosystem.suffixes)} file in the checkout:{ran}"
        )
        raise DecorError(f"{PACKAGING_FAULT}\n{why if commands else 'Every package is private.'}")
    try:
        packages = one_each((Package.read(file, language) for file in files), ecosystem.suffix)
    except InputError as error:
        raise DecorError(f"{PACKAGING_FAULT}\n{error}") from None
    return list(ecosystem.released(packages))


def one_each(packages: Iterable[Package], suffix: str) -> list[Package]:
    """One archive of each package. A wheel stands for the source distribution of its version."""
    chosen: dict[str, Package] = {}
    for package in sorted(packages, key=lambda p: (p.file.suffix != suffix, p.file.name)):
        first = chosen.setdefault(package.name, package)
        twins = first.file.name == package.file.name or first.file.suffix != package.file.suffix
        if first.version != package.version or not twins:
            raise InputError(
                f"there are several archives of {package.name}: {first.file.name} and "
                f"{package.file.name}. Remove the old one, or name the one to measure."
            )
    return list(chosen.values())


def _made_by(
    commands: Sequence[str], builder: Builder, checkout: str, suffixes: tuple[str, ...]
) -> list[Path]:
    def archives() -> set[tuple[Path, int]]:
        return {
            (builder.folder / path, stat.st_ctime_ns)
            for path, stat in walk(str(builder.folder))
            if path.endswith(suffixes)
            and not {"node_modules", "site-packages"} & {*path.split("/")}
        }

    stale = archives()
    for command in commands:
        builder.run(command, fault=PACKAGING_FAULT, cwd=checkout)
    return sorted(file for file, _ in archives() - stale)
