"""A person as the agent, at an interactive shell."""

from contextlib import AbstractContextManager, nullcontext

from decorbench.agents.agent import GUIDE, AgentInfo, AgentTask, ProgramShell


class Person:
    instrument = AgentInfo("a person at `bench shell`", scripted=False)

    def ready(self) -> AbstractContextManager[None]:
        return nullcontext()

    def work(self, task: AgentTask, shell: ProgramShell) -> None:
        guide = f"The app has a guide, {GUIDE}. " if shell.read_text(GUIDE) is not None else ""
        shell.run_interactive(f"\n{task.text}\n{guide}`task` shows this again, and `exit` ends.\n")
