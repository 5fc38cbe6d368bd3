"""A bash script as the agent. It is repeatable, and is never shown as a model's result."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from decorbench.agents.agent import AgentInfo, AgentTask, ProgramShell
from decorbench.document import read_text
from decorbench.records import digest


@dataclass(frozen=True)
class ScriptAgent:
    name: str
    #: The script for each task.
    scripts: Mapping[str, str]

    @classmethod
    def from_file(cls, path: Path, tasks: Sequence[str]) -> "ScriptAgent":
        return cls(f"script:{path.name}", dict.fromkeys(tasks, read_text(path)))

    @classmethod
    def reference(cls, folder: Path, tasks: Sequence[str]) -> "ScriptAgent":
        """The subject's reference scripts, for each of these tasks that has one."""
        files = {task: folder / f"{task}.sh" for task in tasks}
        return cls("reference", {task: read_text(f) for task, f in files.items() if f.is_file()})

    @property
    def instrument(self) -> AgentInfo:
        return AgentInfo(self.name, scripted=True, agent_digest=digest(dict(self.scripts)))

    def ready(self) -> AbstractContextManager[None]:
        return nullcontext()

    def work(self, task: AgentTask, shell: ProgramShell) -> None:
        shell.run_script(self.scripts[task.name])
