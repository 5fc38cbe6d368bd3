"""What the shell offers after an option: the shipped names, and the project's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from decorbench.errors import BenchError

if TYPE_CHECKING:
    from decorbench.plan.project import Project


def tasks(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    if "/" in typed or typed.startswith((".", "~")):
        return [CompletionItem(typed, type="dir")]
    return _matching(_project(ctx).tasks(), typed)


def subjects(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    project = _project(ctx)
    own = [project.config.subject.name] if project.config.subject else []
    return _matching([*project.subjects(), *own], typed)


def decors(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _matching(_project(ctx).decors(), typed)


def workflows(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _matching(_project(ctx).decors("workflows"), typed)


def agents(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    recipes = _project(ctx).decors("agents")
    return _matching(["builtin", "reference", "explorer", "script:", *recipes], typed)


def models(_ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return _matching(["embedded", "gguf:", "openai:", "anthropic:"], typed)


def _project(ctx: click.Context) -> "Project":
    from decorbench.plan.project import Config, Project

    try:
        return Project.open(ctx.params.get("config"))
    except BenchError:  # the command itself will say what is wrong with bench.toml
        return Project(Path.cwd(), Config(), None)


def _matching(names: Iterable[str], typed: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in sorted(set(names)) if name.startswith(typed)]
