"""Globs of files, which read as .gitignore's lines do: one with no slash matches at any depth."""

from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    return GitIgnoreSpec.from_lines(glob.removeprefix("./") for glob in globs).match_file
