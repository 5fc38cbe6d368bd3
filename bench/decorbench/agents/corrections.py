"""The paced loop's check: build the app, undo a bad step, and ask for corrections by hand.

It does what any newcomer would do, and in the same way for every subject. It never names a
generator, and never says how a fix is spelled.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from decorbench.agents.agent import StepChecker, TableState
from decorbench.agents.conversation import paragraphs
from decorbench.agents.paced_turns import Attempt, LimitReachedError, PacedTurns
from decorbench.agents.rewrites import Rewriter
from decorbench.agents.wording import CheckWording
from decorbench.errors import error_line
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import ContextFullError, Reply
from decorbench.schema.comparison import Difference


@dataclass(frozen=True)
class TableCheck:
    turns: PacedTurns
    checker: StepChecker
    wording: CheckWording
    rewriter: Rewriter

    def begin(self) -> None:
        self.turns.shell.record(HarnessActed("step_check"))
        self.checker.begin()

    @property
    def has_unsettled_change(self) -> bool:
        """Whether the app has a change that was neither kept nor undone."""
        return self.checker.effect is not None

    def is_built(self, part: int) -> bool:
        return self.checker.table(part).is_built

    def run(self, reply: Reply, part: int) -> Attempt:
        """Run one of a table's commands, and undo it if it did harm."""
        attempt, wording = self.turns.run(reply), self.wording
        if not self.checker.check():
            return attempt
        effect, error = self.checker.effect, self.checker.table(part).error
        # What a failed command leaves behind can fail every later one, even if the app builds.
        if effect == "nearer" or (effect == "same" and attempt.written):
            if effect == "nearer" or self.is_built(part):
                self.checker.keep(is_correction=False)
            # Some tools fail and exit 0, and then only their output says why.
            missing = () if self.is_built(part) else (attempt.output, wording.not_built)
            return replace(attempt, message=paragraphs(attempt.message, *missing))
        self.checker.undo(is_correction=False)
        harm = {
            "broken": wording.broken.format(
                error=self.turns.end_of_output(error_line(error or ""))
            ),
            "further": wording.further,
        }
        # A command's own error says more than that of the build which it broke.
        why = harm.get(effect or "", "") if attempt.written else ""
        return Attempt(paragraphs(attempt.message, why, wording.undone))

    def edit_input(self, request: str, part: int) -> bool:
        """Ask for an edit of the input that declares a table which is to change, if there is one.

        Returns whether an edit now waits for a command, with which it is kept or undone.
        """
        table, rewriter = self.checker.table(part), self.rewriter
        paths = rewriter.candidates(self.checker.starting_inputs(part), table.columns)
        if not (paths and table.differences):
            return False
        rewriter.rewrite(request, rewriter.choose(request, paths), table.differences)
        if self.checker.check() and self.checker.effect != "same":
            self.settle()
        return self.has_unsettled_change

    def give_up(self) -> None:
        """Undo the commands that never gave their table, since some tools fail and exit 0."""
        if self.has_unsettled_change:
            self.checker.undo(is_correction=False)

    def settle(self) -> None:
        """Keep the changes by hand if they brought the app nearer to the task, or undo them."""
        self.checker.check()
        if (effect := self.checker.effect) == "nearer":
            self.checker.keep(is_correction=True)
        elif effect:
            self.checker.undo(is_correction=True)

    def correct(self, attempt: Attempt, part: int) -> bool:
        """Ask for corrections of the table. Returns False if there was nothing to ask for."""
        table = self.checker.table(part)
        paths = self.rewriter.candidates(attempt.written, table.columns)
        if not (paths and table.differences):
            return False
        with suppress(ContextFullError):  # the table stays as it is
            self._ask_for_rewrites(attempt.message, paths, part)
        return True

    def _ask_for_rewrites(self, message: str, paths: list[str], part: int) -> None:
        turns, history = self.turns, self.turns.history
        start = history.turns_in_step
        #: A difference that was shown once comes after those that were not.
        shown: list[Difference] = []
        for _ in range(turns.pacing.corrections):
            before = self.checker.table(part)
            if not (remaining := sorted(before.differences, key=shown.count)):
                return
            path = self.rewriter.choose(message, paths)
            history.forget_after(start)  # a weak model mixes up the files that it has seen
            told = self.rewriter.rewrite(message, path, remaining)
            if self.checker.check():
                self._run_generator_again(before, part)
                has_mattered = self.checker.table(part) != before
                self.rewriter.learn(path, changed_table=has_mattered)
                shown += told if has_mattered or not paths[1:] else []
            self.settle()
            history.forget_after(start)

    def _run_generator_again(self, before: TableState, part: int) -> None:
        """An input changes the database only once the command that reads it has run again."""
        turns = self.turns
        with suppress(LimitReachedError, ContextFullError):  # the rewrite must still be settled
            if self.checker.table(part) == before and turns.says_yes(self.wording.unchanged):
                turns.run(turns.ask(turns.wording.correct, turns.wording.command))
                self.checker.check()
