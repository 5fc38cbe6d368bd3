"""The harness options that add to what a model is told. With none of them on, it is silent."""

from collections import Counter

from decorbench.agents.agent import AgentShell
from decorbench.agents.wording import Coaching
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import RequestOptions, Tool
from decorbench.plan.harness import PHASES, Harness

_MOST_FILES = 60


class HarnessHints:
    def __init__(self, shell: AgentShell, harness: Harness, say: Coaching) -> None:
        self._shell = shell
        self._harness = harness
        self.say = say
        self._phase = "plan"
        self._repeats = Counter[tuple[str, str]]()
        self._remarks: list[str] = []
        self._warnings = list(say.warn_at)

    def layout(self) -> str:
        if not self._harness.layout:
            return ""
        found = self._shell.layout()
        files = sorted(found.files, key=lambda path: (path.count("/"), path))
        more = [f"and {len(files) - _MOST_FILES} more"] if files[_MOST_FILES:] else []
        self._shell.record(HarnessActed("layout"))
        return self.say.layout.format(
            files="\n".join((*sorted(files[:_MOST_FILES]), *more)),
            programs=", ".join(found.programs),
        )

    def watch(self, action: str, changed: tuple[str, ...]) -> None:
        """Take note of a command or an edit, and of the files that it changed."""
        if changed and self._phase == "plan":
            self._phase = "build"
        if not self._harness.loop_detection:
            return
        say = self.say
        if self._repeated("action", action, say.same_action):
            self._remarks.append(say.repeated.format(count=say.same_action))
        for path in changed:
            if self._repeated("file", path, say.same_file):
                self._remarks.append(say.reworked.format(path=path, count=say.same_file))

    def remarks(self) -> str:
        """What is to be added to the next message."""
        if self._harness.time_warnings:
            used, allowed = self._shell.clock
            if passed := [share for share in self._warnings if used >= share * allowed]:
                del self._warnings[: len(passed)]
                self._shell.record(HarnessActed("time_warnings"))
                self._remarks.append(self.say.time.format(left=allowed - used, allowed=allowed))
        remarks, self._remarks = self._remarks, []
        return "\n".join(remarks)

    def send_back(self) -> str:
        """What an agent that would finish is told instead, once."""
        if not self._harness.verify or self._phase == "verify":
            return ""
        self._phase = "verify"
        self._shell.record(HarnessActed("verify"))
        return self.say.verify

    def terms(self, tools: tuple[Tool, ...] = ()) -> RequestOptions:
        efforts = dict(zip(PHASES, self._harness.effort, strict=False))
        return RequestOptions(
            tools, efforts.get(self._phase), self._shell.reply_timeout, self._shell.credit_time
        )

    def answered(self, terms: RequestOptions) -> None:
        if terms.effort:
            self._shell.record(HarnessActed("effort", f"{self._phase}: {terms.effort}"))

    def _repeated(self, kind: str, what: str, limit: int) -> bool:
        self._repeats[kind, what] += 1
        if self._repeats[kind, what] % limit:
            return False
        self._shell.record(HarnessActed("loop_detection", what[:200]))
        return True
