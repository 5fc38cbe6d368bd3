"""Follows CREATE, ALTER and DROP TABLE through sqlglot's tokens, for the recount.

sqlglot's parser fails on much real DDL, which would give false warnings, and names need only the
tokens. Nothing is run here, so a table that a DO block or a query creates is not seen.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import sqlglot
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType

from decorbench.schema.dialects import SqlDialect

_CONSTRAINTS = {"CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK"}
_QUOTED = {TokenType.IDENTIFIER, TokenType.STRING, TokenType.HEREDOC_STRING}
#: The tables that SQLite creates for a virtual table.
_SHADOW = re.compile(
    r"(.*)_(content|segments|segdir|docsize|stat|data|idx|config|node|parent|rowid)"
)


class Word(NamedTuple):
    name: str
    #: The word in capitals. It is empty if the word was quoted.
    keyword: str


class Words(deque[Word]):
    """The words of a statement that have not been read yet."""

    def at(self, *keywords: str) -> bool:
        return len(self) >= len(keywords) and all(
            self[place].keyword == keyword for place, keyword in enumerate(keywords)
        )

    def take(self, phrase: str) -> bool:
        if found := self.at(*phrase.split()):
            for _ in phrase.split():
                self.popleft()
        return found

    def skip(self, *phrases: str) -> None:
        for phrase in phrases:
            self.take(phrase)

    def name(self) -> str:
        return self.popleft().name

    def items(self) -> Iterator["Words"]:
        """Take a comma-separated list, up to the end or to the bracket that closes it."""
        item, depth = Words(), 0
        while self:
            word = self.popleft()
            depth += (word.keyword in ("(", "[")) - (word.keyword in (")", "]"))
            if depth < 0:
                break
            if depth == 0 and word.keyword == ",":
                yield item
                item = Words()
            else:
                item.append(word)
        if item:
            yield item


class Tally:
    """The names of the tables and their columns, after the SQL that it has followed."""

    def __init__(self, dialect: SqlDialect) -> None:
        self.tables: dict[str, set[str]] = {}
        self._dialect = dialect
        self._tokenizer = sqlglot.Dialect.get_or_raise(dialect.name).tokenizer()
        self._virtual: set[str] = set()
        self._children: dict[str, list[set[str]]] = {}
        self._namespace = "public"

    def follow(self, script: str) -> None:
        # What cannot be followed shows as a disagreement with the catalog.
        with suppress(TokenError):
            for words in self._statements(script):
                with suppress(IndexError, KeyError):
                    self._follow(words)

    def _statements(self, script: str) -> Iterator[Words]:
        # sqlglot keeps all that follows a leading RENAME as one string.
        script = re.sub(r"(?i)^RENAME\s+TABLES?\b", "ALTER TABLES", script)
        words = Words()
        for token in self._tokenizer.tokenize(script):
            if token.token_type == TokenType.SEMICOLON:
                yield words
                words = Words()
            elif token.token_type in _QUOTED:
                exact = self._dialect.is_case_sensitive
                words.append(Word(token.text if exact else token.text.lower(), ""))
            else:
                words.extend(Word(part.lower(), part.upper()) for part in token.text.split())
        yield words

    def _follow(self, words: Words) -> None:
        if words.take("CREATE VIRTUAL TABLE"):
            self._virtual.add(self._table(words))
        elif any(words.take(f"CREATE {kind} TABLE") for kind in ("", "UNLOGGED", "OR REPLACE")):
            self._create(words)
        elif words.take("DROP TABLE"):
            for item in words.items():
                self.tables.pop(self._table(item), None)
        elif words.take("ALTER TABLES"):
            for item in words.items():
                self._rename(self._table(item), item)
        elif words.take("ALTER TABLE"):
            table = self._table(words)
            for action in words.items():
                table = self._alter(table, action)
        else:
            self._set(words)

    def _set(self, words: Words) -> None:
        if any(words.take(f"SET {scope} SEARCH_PATH") for scope in ("", "LOCAL", "SESSION")):
            names = (word.name for word in list(words)[1:])
            self._namespace = next((n for n in names if n not in ("$user", ",")), "public")
        elif words.at("DISCARD"):
            self._namespace = "public"

    def _table(self, words: Words) -> str:
        words.skip("IF NOT EXISTS", "IF EXISTS", "ONLY")
        namespace, name = self._namespace, words.name()
        while words.take("."):
            namespace, name = name, words.name()
        is_qualified = self._dialect.has_namespaces and namespace != "public"
        return f"{namespace}.{name}" if is_qualified else name

    def _create(self, words: Words) -> None:
        table = self._table(words)
        if table in self.tables or self._is_internal(table):
            return
        if words.at("LIKE"):
            self.tables[table] = set(self._defined([words]))
        elif words.take("("):
            self.tables[table] = columns = set(self._defined(words.items()))
            if words.take("INHERITS ("):
                for parent in map(self._table, words.items()):
                    columns |= self.tables[parent]
                    self._children.setdefault(parent, []).append(columns)

    def _is_internal(self, table: str) -> bool:
        if not (prefix := self._dialect.internal_table_prefix):
            return False
        shadow = _SHADOW.fullmatch(table)
        return table.startswith(prefix) or bool(shadow and shadow[1] in self._virtual)

    def _defined(self, definitions: Iterable[Words]) -> Iterator[str]:
        for words in definitions:
            if words.take("LIKE"):
                yield from self.tables[self._table(words)]
            elif not self._is_constraint(words):
                yield words.name()

    def _is_constraint(self, words: Words) -> bool:
        return (
            words[0].keyword in _CONSTRAINTS
            or words[0].keyword in self._dialect.constraint_keywords
            or words.at("EXCLUDE", "USING")
            or words.at("EXCLUDE", "(")
        )

    def _alter(self, table: str, words: Words) -> str:
        """Follow one action, and return the table's name after it."""
        if words.take("ATTACH PARTITION"):
            del self.tables[self._table(words)]
        elif words.take("SET SCHEMA"):
            moved = f"{words.name()}.{table.rpartition('.')[2]}".removeprefix("public.")
            self.tables[moved] = self.tables.pop(table)
        elif words.at("RENAME") and (len(words) == 2 or words[1].keyword in ("TO", "AS")):
            words.popleft()
            return self._rename(table, words)
        else:
            gone, new = self._column_change(words)
            for columns in (self.tables[table], *self._children.get(table, ())):
                columns -= gone
                columns |= new
        return table

    def _rename(self, table: str, words: Words) -> str:
        words.skip("TO", "AS")
        name = self._table(words)
        if self._dialect.has_namespaces:  # a renamed table stays in its namespace
            name = "".join(table.rpartition(".")[:2]) + name.rpartition(".")[2]
        self.tables[name] = self.tables.pop(table)
        return name

    def _column_change(self, words: Words) -> tuple[set[str], set[str]]:
        """The columns that an action removes, and the columns that it adds."""
        verb = words.popleft().keyword
        words.skip("COLUMN", "IF NOT EXISTS", "IF EXISTS")
        if verb == "ADD":
            return set(), set(self._defined(words.items() if words.take("(") else [words]))
        if verb not in ("DROP", "RENAME", "CHANGE") or self._is_constraint(words):
            return set(), set()
        old = words.name()
        words.skip("TO")
        return {old}, set() if verb == "DROP" else {words.name()}
