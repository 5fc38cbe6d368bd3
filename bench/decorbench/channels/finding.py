"""Finds the channels of an app: those that the subject declares, and those in the usual places."""

import glob
import json
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from decorbench.decor.build import Decor
from decorbench.errors import DecorError, InputError
from decorbench.plan.plan import Plan
from decorbench.plan.skills import SKILL_FILE, Skill, read_skill
from decorbench.plan.subject import Channel, McpServer
from decorbench.plan.task_files import folder_digest, normalised, read_folder
from decorbench.sandbox.spec import APP, ROOT

#: The first of these that the app has is its guide. A declared guide gets the first name.
GUIDES = ("AGENTS.md", "CLAUDE.md")
SKILL_FOLDERS = (".agents/skills", ".claude/skills")
MCP_FILE = ".mcp.json"


@dataclass(frozen=True)
class Guide:
    file: str
    text: str


@dataclass(frozen=True)
class Channels:
    guide: Guide | None = None
    skills: tuple[Skill, ...] = ()
    servers: tuple[McpServer, ...] = ()
    #: Each file on the host, by the path at which the agent finds it.
    docs: dict[str, Path] = field(default_factory=dict)
    #: Why something that was found cannot be offered.
    unusable: tuple[tuple[Channel, str], ...] = ()

    def has(self, channel: Channel) -> bool:
        return self != self.without({channel})

    def without(self, channels: Collection[Channel]) -> "Channels":
        return Channels(
            None if "guide" in channels else self.guide,
            () if "skills" in channels else self.skills,
            () if "mcp" in channels else self.servers,
            {} if "docs" in channels else self.docs,
            tuple((channel, why) for channel, why in self.unusable if channel not in channels),
        )

    def content(self, channel: Channel) -> object:
        """What a fingerprint hashes of one channel. It is None if the app has none of it."""
        match channel:
            case "guide":
                return self.guide and self.guide.text
            case "skills":
                return {skill.name: folder_digest(skill.files) for skill in self.skills} or None
            case "mcp":
                return self.servers or None
        return {name: text_of(file) for name, file in self.docs.items()} or None


class _ServerEntry(msgspec.Struct):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


@dataclass
class ChannelFinder:
    plan: Plan
    decor: Decor
    #: The folder of the decor, or of a trial's copy of it.
    folder: Path
    _unusable: list[tuple[Channel, str]] = field(default_factory=list)

    def find(self) -> Channels:
        """The result includes the channels that the run takes away."""
        found = self._guide(), self._skills(), self._servers(), self._docs()
        return Channels(*found, tuple(dict.fromkeys(self._unusable)))

    def on_host(self, path: str | Path) -> Path | None:
        """Where a path of the app really is. It is None if a link leads out of the decor."""
        found = (self.folder / "app" / path).resolve()
        for part, place in self._mounts.items():
            if found.is_relative_to(place):
                found = (self.folder / part / found.relative_to(place)).resolve()
        return found if found.is_relative_to(self.folder.resolve()) and found.exists() else None

    def _docs(self) -> dict[str, Path]:
        """A glob starts at the app, or at the folder in which its packages are installed."""
        installed = self.folder / self.decor.ecosystem.dependencies
        roots = (self.folder / "app", installed, *installed.glob("lib/*/site-packages"))
        files = (
            self.on_host(root / name)
            for pattern in self.plan.subject.docs
            for root in roots
            for name in glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
        )
        return dict(sorted((self._in_sandbox(f), f) for f in files if f and f.is_file()))

    @property
    def _mounts(self) -> dict[str, str]:
        return {"app": APP, **self.decor.dependency_mounts}

    def _in_sandbox(self, file: Path) -> str:
        path = file.relative_to(self.folder.resolve())
        parts = [part for part in self._mounts if path.is_relative_to(part)]
        part = max(parts, key=len, default="")
        inside = f"{self._mounts.get(part, ROOT)}/{path.relative_to(part)}"
        return inside.removeprefix(f"{APP}/")

    def _guide(self) -> Guide | None:
        if self.plan.guide is not None:
            return Guide(GUIDES[0], self.plan.guide)
        for name in GUIDES:
            if (file := self.on_host(name)) and file.is_file():
                return Guide(name, file.read_text("utf-8-sig", errors="replace"))
        return None

    def _skills(self) -> tuple[Skill, ...]:
        skills = {skill.name: skill for skill in (*self._found_skills(), *self.plan.skills)}
        return tuple(skills[name] for name in sorted(skills))

    def _found_skills(self) -> Iterator[Skill]:
        for parent in reversed(SKILL_FOLDERS):
            for entry in sorted(found.glob("*")) if (found := self.on_host(parent)) else ():
                folder = self.on_host(entry)
                if folder and (folder / SKILL_FILE).is_file():
                    path = Path(parent, entry.name)
                    try:
                        yield replace(self._read_skill(folder, path), folder=str(path))
                    except InputError as error:
                        self._unusable.append(("skills", str(error)))

    def _read_skill(self, folder: Path, path: Path) -> Skill:
        # The host reads these files, and must not bring its own into the sandbox.
        if any(self.on_host(inner) is None for inner in folder.rglob("*")):
            raise InputError(f"{path} holds a link that leads out of the app.")
        return read_skill(read_folder(folder), path / SKILL_FILE)

    def _servers(self) -> tuple[McpServer, ...]:
        declared = {server.name: server for server in self.plan.subject.mcp_servers}
        found = []
        for name, entry in self._server_entries().items():
            if entry.command and name not in declared:
                variables = ["env", *map("=".join, entry.env.items())] if entry.env else []
                found.append(McpServer(name, shlex.join((*variables, entry.command, *entry.args))))
            elif name not in declared:
                self._unusable.append(("mcp", f'the server "{name}" needs the network.'))
        return (*declared.values(), *found)

    def _server_entries(self) -> dict[str, _ServerEntry]:
        if not (file := self.on_host(MCP_FILE)):
            return {}
        try:
            entries = json.loads(text_of(file))["mcpServers"]
            return msgspec.convert(entries, dict[str, _ServerEntry])
        except (OSError, ValueError, LookupError, TypeError, msgspec.ValidationError) as error:
            self._unusable.append(("mcp", f"{MCP_FILE} is no list of servers: {error}."))
            return {}


def channels_of(plan: Plan, decor: Decor) -> Channels:
    """What a trial gets, unless its task's set-up adds more."""
    return ChannelFinder(plan, decor, decor.folder).find().without(plan.without)


def require_docs(plan: Plan, found: Channels) -> None:
    if (globs := plan.subject.docs) and not found.docs:
        raise DecorError(f"`docs` matches no file of the installed app: {', '.join(globs)}.")


def text_of(file: Path) -> str:
    return normalised(file.read_bytes()).decode(errors="replace")
