"""The paced loop's check: build the app, undo a bad step, and ask for corrections by hand.

It does what any newcomer would do, and in the same way for every subject. It never names a
generator, and never says how a fix is spelled.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from decorbench.agents.agent import StepChecker, TableState
from decorbench.agents.conversation import paragraphs
from decorbench.agents.editor import Editor
from decorbench.agents.excerpts import Excerpt, excerpt_for
from decorbench.agents.paced_turns import Attempt, LimitReachedError, PacedTurns
from decorbench.agents.wording import CheckWording
from decorbench.errors import error_line
from decorbench.ledger.events import Effect, HarnessActed
from decorbench.models.model import ContextFullError, Reply, ReplyFormat
from decorbench.schema.comparison import Difference

_FENCE = "```"


@dataclass(frozen=True)
class TableCheck:
    turns: PacedTurns
    checker: StepChecker
    wording: CheckWording
    #: For each folder: the rewrites in it that changed the table, less those that did not.
    folder_scores: Counter[str] = field(default_factory=Counter)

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
        paths = self._rewritable(self.checker.starting_inputs(part), part)
        if not (paths and (differences := self.checker.table(part).differences)):
            return False
        self._rewrite(request, self._choose(request, paths), list(differences))
        if self.checker.check() and self.checker.effect != "same":
            self.settle()
        return self.has_unsettled_change

    def give_up(self) -> None:
        """Undo the commands that never gave their table, since some tools fail and exit 0."""
        if self.has_unsettled_change:
            self.checker.undo(is_correction=False)

    def settle(self) -> Effect | None:
        """Keep the changes by hand if they brought the app nearer to the task, or undo them."""
        self.checker.check()
        if (effect := self.checker.effect) == "nearer":
            self.checker.keep(is_correction=True)
        elif effect:
            self.checker.undo(is_correction=True)
        return effect

    def correct(self, attempt: Attempt, part: int) -> bool:
        """Ask for corrections of the table. Returns False if there was nothing to ask for."""
        if not self.checker.table(part).differences:
            return False
        if not (paths := self._rewritable(attempt.written, part)):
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
            path = self._choose(message, paths)
            history.forget_after(start)  # a weak model mixes up the files that it has seen
            told = self._rewrite(message, path, remaining)
            if self.checker.check():
                self._run_generator_again(before, part)
                has_mattered = self.checker.table(part) != before
                self.folder_scores[posixpath.dirname(path)] += 1 if has_mattered else -1
                shown += told if has_mattered or not paths[1:] else []
            self.settle()
            history.forget_after(start)

    def _rewritable(self, paths: Sequence[str], part: int) -> list[str]:
        """The text files that are not too long. Those that name most columns have priority."""
        columns, pacing = self.checker.table(part).columns, self.turns.pacing
        texts = {path: self.turns.shell.read_text(path) or "" for path in paths}

        def columns_named(path: str) -> int:
            return sum(column.lower() in texts[path].lower() for column in columns)

        usable = (
            path
            for path, text in texts.items()
            if 0 < len(text.strip()) <= pacing.file_characters
            if not any(mark in text for mark in (_FENCE, "\0", "\ufffd"))
        )
        return sorted(usable, key=columns_named, reverse=True)[: pacing.files]

    def _choose(self, message: str, paths: list[str]) -> str:
        """The model chooses by name, unless its rewrites have shown where tables are made."""
        scores = {path: self.folder_scores[posixpath.dirname(path)] for path in paths}
        best = tuple(path for path in paths if scores[path] == max(scores.values()))
        if not best[1:]:
            return best[0]
        question = paragraphs(message, "\n".join((self.wording.files, *best)), self.wording.choose)
        return self.turns.ask(question, ReplyFormat(choices=best)).text or best[0]

    def _rewrite(self, message: str, path: str, remaining: list[Difference]) -> list[Difference]:
        """Ask for one correction. Returns the differences that the model was told of."""
        turns, wording, pacing = self.turns, self.wording, self.turns.pacing
        text = turns.shell.read_text(path) or ""
        room = len(text) if turns.editor else pacing.excerpt_characters
        excerpt = excerpt_for(text, remaining[0], room)
        differences = list(filter(excerpt.concerns, remaining))[: pacing.differences]
        if excerpt.is_whole_file:
            files, request = turns.show_files((path,), pacing.file_characters), wording.rewrite
        else:
            files = [wording.excerpt.format(path=path, text=excerpt.shown)]
            request = wording.rewrite_excerpt
        sentences = (f"- {self._sentence(found)}" for found in differences)
        told = paragraphs(message, *files, "\n".join((wording.differs, *sentences)))
        if turns.editor:
            cue, reply_format = turns.edit_request
            if not (reply := turns.ask(paragraphs(told, cue), reply_format)).cut:
                turns.edit(reply, turns.editor)
        else:
            self._rewrite_excerpt(path, excerpt, paragraphs(told, request), differences)
        return differences

    def _rewrite_excerpt(
        self, path: str, excerpt: Excerpt, question: str, differences: list[Difference]
    ) -> None:
        turns = self.turns
        # A remote model cannot be made to begin its reply in a given way.
        begun = "" if turns.conversation.model.is_remote else excerpt.start_of_reply(differences)
        fence = f"{_FENCE}{posixpath.splitext(path)[1].lstrip('.')}\n"
        reply = turns.ask(question, ReplyFormat(fence + begun, _FENCE), strip=False)
        if (begun + reply.text).strip() and not reply.cut:
            editor = Editor(turns.shell, "whole")
            edit = editor.edit(
                editor.action.call(f"{path}\n{excerpt.file_with(begun + reply.text)}")
            )
            turns.hints.observe(reply.text, edit.changed)

    def _run_generator_again(self, before: TableState, part: int) -> None:
        """An input changes the database only once the command that reads it has run again."""
        turns = self.turns
        with suppress(LimitReachedError, ContextFullError):  # the rewrite must still be settled
            if self.checker.table(part) == before and turns.says_yes(self.wording.unchanged):
                turns.run(turns.ask(turns.wording.correct, turns.wording.command))
                self.checker.check()

    def _sentence(self, found: Difference) -> str:
        sentences = dict(self.wording.differences)
        feature = "missing_column" if found.absent else found.feature
        # A weak model copies an SQL type into its code, so it is told a size without the type.
        size = "".join(re.findall(r"\(([\d, ]+)\)", found.wanted))
        if feature == "length":
            feature = "precision" if "," in size else "length" if size else "type"
        # Labels, actions and checks are told of as a default is: what it has, and what it must.
        sentence = sentences.get(feature, sentences["default"])
        columns = ", ".join(found.columns)
        return sentence.format(
            table=found.table, columns=columns, wanted=found.wanted, built=found.built, size=size
        )
