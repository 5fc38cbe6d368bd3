"""Puts the files of a migrations folder in the order that their tool applies them."""

import json
import re
from itertools import pairwise
from pathlib import Path

from decorbench.errors import InputError

Version = tuple[int, ...]

_FLYWAY = re.compile(r"([VB])(\d+(?:[._]\d+)*)(?:__|\.sql$)")
_VERSION = re.compile(r"(?i)v?(\d+(?:[._-]\d+)*)")
_UNDO = re.compile(
    r"(?:^|/)U\d[\d._]*__|(?i:(?:^|[./])(?:down|undo|rollback|revert)(?:\.[^/]*\.sql$|\.sql$|/))"
)
_FIRST = re.compile(r"beforeMigrate(__.*)?\.sql")
_LAST = re.compile(r"R__.*|afterMigrate(__.*)?\.sql")
#: Drizzle applies only what this lists, and a merge can leave other files behind.
_JOURNAL = "meta/_journal.json"
_CODE = {".go", ".java", ".js", ".cjs", ".mjs", ".kt", ".php", ".py", ".rb", ".ts"}


def migrations(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to apply, in order, and then the files whose names give them no place in it."""
    if (journal := folder / _JOURNAL).is_file():
        return _in_journal(folder, journal), []
    names = _forward_files(folder)
    if versioned := [name for name in names if _FLYWAY.match(name.name)]:
        numbered = _flyway_order(folder, versioned)
    else:
        numbered = versioned = sorted(filter(_is_numbered, names), key=_sort_key)
    rest = sorted(set(names) - set(versioned), key=_sort_key)
    if not numbered:
        return [folder / name for name in rest], []
    first = [name for name in rest if _FIRST.fullmatch(name.name)]
    last = [name for name in rest if _LAST.fullmatch(name.name)]
    last.sort(key=lambda name: name.name)
    others = [name for name in rest if name not in first + last]
    return [folder / name for name in first + numbered + last], [folder / name for name in others]


def code_migrations(folder: Path) -> list[Path]:
    """The steps that are programs, which only the project's own tool can apply."""
    names = () if (folder / _JOURNAL).is_file() else _visible_files(folder)
    code = (n for n in names if n.suffix in _CODE and _version(n.name) and not _UNDO.search(str(n)))
    return [folder / name for name in sorted(code, key=_sort_key)]


def require_only_sql(folder: Path) -> None:
    if code := code_migrations(folder):
        raise _not_sql(code[0])


def _not_sql(file: Path) -> InputError:
    return InputError(
        f"{file}:1: this is part of the migrations, and it is not SQL. "
        "Apply them with their own tool, and give a dump of the result."
    )


def before_baseline(folder: Path) -> list[Path]:
    """The steps that Flyway skips, since a baseline stands for them."""
    names = [] if (folder / _JOURNAL).is_file() else _forward_files(folder)
    versioned = [name for name in names if _FLYWAY.match(name.name)]
    skipped = set(versioned) - set(_flyway_order(folder, versioned))
    return [folder / name for name in sorted(skipped, key=_sort_key)]


def _visible_files(folder: Path) -> set[Path]:
    found = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return {name for name in found if not any(part.startswith(".") for part in name.parts)}


def _in_journal(folder: Path, journal: Path) -> list[Path]:
    try:
        tags = [str(entry["tag"]) for entry in json.loads(journal.read_bytes())["entries"]]
    except (ValueError, KeyError, TypeError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{journal}:{line}: this is not Drizzle's list of entries.") from None
    files = {f"{path.stem}": path for path in folder.glob("*.sql")}
    if missing := [tag for tag in tags if tag not in files]:
        raise InputError(f"{journal}:1: it lists {missing[0]}.sql, which is not in {folder}.")
    if not tags:
        raise InputError(f"the schema is empty: {journal} lists no migration.")
    return [files[tag] for tag in tags]


def _forward_files(folder: Path) -> list[Path]:
    visible, names = _visible_files(folder), []
    for name in sorted(visible):
        # "3_down.sql" undoes "3_up.sql", but "3_scale_down.sql" on its own is a migration.
        up_name = name.with_name(re.sub(r"(?i)(?<=[_-])down(?=\.sql$)", "up", name.name))
        if _UNDO.search(str(name)) or (up_name != name and up_name in visible):
            continue
        if name.suffix.lower() == ".sql":
            names.append(name)
        elif name.name == "sqitch.plan":
            raise _not_sql(folder / name)
    if not names:
        require_only_sql(folder)
        raise InputError(f"the schema is empty: {folder} has no .sql file to apply.")
    return names


def _flyway_order(folder: Path, names: list[Path]) -> list[Path]:
    """Flyway starts at the last baseline, and orders by version whatever the subfolder."""
    kinds: dict[str, list[tuple[Version, Path]]] = {"V": [], "B": []}
    for name in names:
        if match := _FLYWAY.match(name.name):
            kinds[match[1]].append((tuple(map(int, re.findall(r"\d+", match[2]))), name))
    ordered = sorted(kinds["B"])[-1:]
    baseline = ordered[0][0] if ordered else ()
    ordered += sorted(entry for entry in kinds["V"] if entry[0] > baseline)
    for (version, name), (next_version, next_name) in pairwise(ordered):
        if version == next_version:
            raise InputError(f"{folder / name} and {folder / next_name} have the same version.")
    return [name for _, name in ordered]


def _is_numbered(name: Path) -> bool:
    return any(map(_version, name.parts))


def _sort_key(name: Path) -> list[tuple[Version, str]]:
    return [(_version(part), re.sub(r"\d+", lambda n: n[0].zfill(20), part)) for part in name.parts]


def _version(name: str) -> Version:
    # One folder may have dates with and without dashes, and with and without a time.
    if date := re.match(r"(20\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?:[-_T]?(\d{4,}))?(?!\d)", name):
        moment = "".join(date.groups("")).ljust(14, "0")
        return (int(moment),)
    match = _VERSION.match(name)
    return tuple(map(int, re.findall(r"\d+", match[1]))) if match else ()
