"""Asks a paced model to rewrite the lines of a file that make a table differ from the task."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from decorbench.agents.conversation import paragraphs
from decorbench.agents.editor import Editor
from decorbench.agents.excerpts import Excerpt, excerpt_for
from decorbench.agents.paced_turns import PacedTurns
from decorbench.agents.wording import CheckWording
from decorbench.models.model import ReplyFormat
from decorbench.schema.comparison import Difference

_FENCE = "```"


@dataclass(frozen=True)
class Rewriter:
    turns: PacedTurns
    wording: CheckWording
    #: For each folder: the rewrites in it that changed the table, less those that did not.
    _folder_scores: Counter[str] = field(default_factory=Counter)

    def candidates(self, paths: Sequence[str], columns: Sequence[str]) -> list[str]:
        """The text files that are not too long. Those that name most columns have priority."""
        texts = {path: self.turns.shell.read_text(path) or "" for path in paths}

        def columns_named(path: str) -> int:
            return sum(column.lower() in texts[path].lower() for column in columns)

        usable = (
            path
            for path, text in texts.items()
            if 0 < len(text.strip()) <= self.turns.pacing.file_characters
            if not any(mark in text for mark in (_FENCE, "\0", "\ufffd"))
        )
        return sorted(usable, key=columns_named, reverse=True)[: self.turns.pacing.files]

    def choose(self, message: str, paths: Sequence[str]) -> str:
        """The model chooses by name, unless its rewrites have shown where tables are made."""
        scores = {path: self._folder_scores[posixpath.dirname(path)] for path in paths}
        best = tuple(path for path in paths if scores[path] == max(scores.values()))
        if not best[1:]:
            return best[0]
        question = paragraphs(message, "\n".join((self.wording.files, *best)), self.wording.choose)
        return self.turns.ask(question, ReplyFormat(choices=best)).text or best[0]

    def learn(self, path: str, *, changed_table: bool) -> None:
        self._folder_scores[posixpath.dirname(path)] += 1 if changed_table else -1

    def rewrite(self, message: str, path: str, remaining: Sequence[Difference]) -> list[Difference]:
        """Ask for the first difference and those near it. Returns what the model was told of."""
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
        if (lines := begun + reply.text).strip() and not reply.cut:
            editor = Editor(turns.shell, "whole")
            edit = editor.edit(editor.action.call(f"{path}\n{excerpt.file_with(lines)}"))
            turns.hints.observe(reply.text, edit.changed)

    def _sentence(self, found: Difference) -> str:
        sentences = dict(self.wording.differences)
        feature: str = "missing_column" if found.absent else found.feature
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
