"""Puts each channel where an agent looks for it, or takes it out of a trial's app."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from decorbench.channels.finding import (
    GUIDES,
    MCP_FILE,
    SKILL_FOLDERS,
    ChannelFinder,
    Channels,
    require_docs,
    text_of,
)
from decorbench.decor.copies import Copy
from decorbench.errors import DecorError
from decorbench.paths import remove
from decorbench.plan.plan import Plan
from decorbench.plan.skills import Skill
from decorbench.plan.subject import Channel
from decorbench.plan.task_files import write_folder
from decorbench.sandbox.spec import SandboxSpec

#: Agent CLIs start the servers that these files list, besides those in .mcp.json.
_MCP_SETTINGS = (".*/mcp.json", ".codex/config.toml", ".gemini/settings.json", "opencode.json")


@dataclass(frozen=True)
class Reception:
    """Where one agent looks for the channels."""

    #: The files at the app's root that it loads by itself, besides the usual ones.
    guides: tuple[str, ...] = ()
    #: The folder of the app in which it looks for skills, unless it is told of each.
    skills_folder: str | None = None
    #: The channels that it cannot receive, each with the reason.
    refused: Mapping[Channel, str] = field(default_factory=dict)


def place_channels(plan: Plan, copy: Copy, reception: Reception) -> tuple[Channels, SandboxSpec]:
    """Returns what the app now holds, and what the agent's sandbox must cover up."""
    finder = ChannelFinder(plan, copy.decor, copy.folder)
    found, hidden = finder.find(), []
    require_docs(plan, found)
    channels = found.without(plan.without)
    for path in list(_taken_away(finder, found, reception)):
        # The dependencies are reinstalled whenever they differ, so a file there would come back.
        if path.is_relative_to(copy.dependencies.resolve()):
            hidden.append(path)
        else:
            remove(path)
    if plan.guide is not None and channels.guide:
        remove(copy.app / channels.guide.file)
        (copy.app / channels.guide.file).write_text(plan.guide)
    skills = tuple(_placed(skill, copy.app, reception.skills_folder) for skill in channels.skills)
    return replace(channels, skills=skills), SandboxSpec(hidden=tuple(hidden))


def _placed(skill: Skill, app: Path, looks_in: str | None) -> Skill:
    folder = f"{looks_in or SKILL_FOLDERS[0]}/{skill.name}"
    if skill.folder and (looks_in is None or (app / folder).exists()):
        return skill
    if not (app / folder).parent.resolve().is_relative_to(app.resolve()):
        raise DecorError(f"the skill {skill.name} has no place: {folder} leads out of the app.")
    remove(app / folder)
    write_folder(skill.files, app / folder)
    return replace(skill, folder=folder)


def _taken_away(finder: ChannelFinder, found: Channels, reception: Reception) -> Iterator[Path]:
    without, app = finder.plan.without, finder.folder / "app"
    paths: list[Path] = []
    if "guide" in without:
        paths += (app / name for name in (*GUIDES, *reception.guides))
    if "skills" in without:
        paths += (*app.glob(".*/skills/*"), *app.glob(".*/skills"))
    if "mcp" in without:
        settings = (finder.on_host(path) for name in _MCP_SETTINGS for path in app.glob(name))
        paths += (app / MCP_FILE, *(f for f in settings if f and "mcp" in text_of(f).lower()))
    if "docs" in without:
        yield from _whole_folders(found.docs.values(), finder.folder.resolve())
    for path in paths:
        if folder := finder.on_host(path.parent):  # a link goes together with what it leads to
            yield from filter(None, (finder.on_host(path), folder / path.name))


def _whole_folders(files: Collection[Path], top: Path) -> set[Path]:
    """Replace files by their folder wherever that folder holds nothing else."""
    paths = set(files)
    folders = {parent for file in files for parent in file.parents if top in parent.parents}
    for folder in sorted(folders, reverse=True):
        if (inside := set(folder.iterdir())) <= paths:
            paths = paths - inside | {folder}
    return paths
