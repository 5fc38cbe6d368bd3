"""What a stage is told, and the folder outside the app in which it writes its answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_IFREG

from decorbench.agents.agent import Assignment, ReportRequest
from decorbench.agents.conversation import paragraphs
from decorbench.listing import Status, read_listed
from decorbench.plan.workflow import Stage, Workflow
from decorbench.sandbox.spec import ROOT, Mount, SandboxSpec
from decorbench.workflows.events import round_name
from decorbench.workflows.wording import SAY

FOLDER = f"{ROOT}/stage"
#: A longer report is cut to this many characters.
REPORT_LIMIT = 32_000
_INSTRUCTIONS, _REPORT, _JUSTIFICATIONS = "instructions.md", "report.md", "justifications.txt"


@dataclass(frozen=True)
class StagePrompt:
    workflow: Workflow
    test: str | None
    #: The subject's own globs, if it has any.
    test_files: tuple[str, ...]

    def assignment(
        self, stage: Stage, number: int, reports: Mapping[str, str], feedback: Sequence[str]
    ) -> Assignment:
        """`feedback` is what the bench found after the previous round."""
        rules = self.workflow.rules and SAY.rules.format(text=self.workflow.rules)
        own = SAY.stage.format(name=stage.name, instructions=stage.instructions.strip())
        in_a_file = SAY.report_file.format(path=f"{FOLDER}/{_REPORT}")
        return Assignment(
            name=round_name(stage.name, number),
            rules=rules,
            reports=tuple(SAY.earlier.format(stage=name, text=reports[name]) for name in reports),
            instructions=paragraphs(
                "\n".join((own, *self._stage_rules(stage))), "\n".join(feedback)
            ),
            report=ReportRequest(in_a_file, SAY.report_reply, SAY.report_now)
            if stage.report
            else None,
            room=SAY.room,
            looks=(SAY.look,) * SAY.looks if stage.writes == "nothing" else (),
            is_one_step=stage.writes == "tests" or number > 1,
            cue=SAY.write_tests if stage.writes == "tests" else None,
        )

    def _stage_rules(self, stage: Stage) -> Iterator[str]:
        if stage.writes == "tests":
            own = self.test_files and SAY.own_place.format(globs=", ".join(self.test_files))
            yield SAY.tests.format(where=own or SAY.usual_place)
        elif stage.writes != "anything":
            yield SAY.code if stage.writes == "code" else SAY.nothing
        if stage.until:
            yield SAY.command.format(command=self.test)
        if self.workflow.runs_tests and stage.writes in ("anything", "tests"):
            yield SAY.justify.format(path=f"{FOLDER}/{_JUSTIFICATIONS}")


@dataclass(frozen=True)
class StageOutbox:
    """A folder on the host that holds one round's instructions, report and justifications."""

    folder: Path

    def prepare(self, stage: Stage, number: int, instructions: str) -> SandboxSpec:
        (self.folder / _INSTRUCTIONS).write_text(instructions, errors="replace")
        variables = {
            "BENCH_STAGE": stage.name,
            "BENCH_ROUND": str(number),
            "BENCH_INSTRUCTIONS": f"{FOLDER}/{_INSTRUCTIONS}",
            "BENCH_REPORT": f"{FOLDER}/{_REPORT}",
            "BENCH_JUSTIFICATIONS": f"{FOLDER}/{_JUSTIFICATIONS}",
            "JUNIT": "/tmp/junit.xml",  # so that the tests' command works as it is shown
        }
        return SandboxSpec((Mount(self.folder, FOLDER, writable=True),), variables)

    @property
    def report(self) -> str:
        return self._read(_REPORT)

    @property
    def justifications(self) -> str:
        return self._read(_JUSTIFICATIONS)

    def _read(self, name: str) -> str:
        # The agent may have left a link to a file of the host, or a pipe.
        content = read_listed(self.folder, name, Status(S_IFREG, size=4 * REPORT_LIMIT + 4))
        return clean_report((content or b"").decode("utf-8-sig", errors="replace"))


def clean_report(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    return text[:REPORT_LIMIT] + ("\n[... cut ...]" if text[REPORT_LIMIT:] else "")
