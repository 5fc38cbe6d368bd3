"""Lists every way in which a built schema differs from the wanted one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from decorbench.databases.registry import Dialect
from decorbench.records import digest
from decorbench.schema.dialects import dialect_of
from decorbench.schema.expressions import columns_in, stated_check, stated_default
from decorbench.schema.pairing import Pairing, pair_columns, pair_tables
from decorbench.schema.shape import NO_ACTION, Column, ForeignKey, RowFinding, Schema, Table
from decorbench.schema.types import Relation, column_type, read_type, relate, sizes_differ

Feature = Literal[
    "table_name",
    "column_name",
    "extra_column",
    "type",
    "length",
    "nullability",
    "default",
    "primary_key",
    "foreign_key",
    "unique",
    "index",
    "enum",
    "action",
    "check",
]
#: The ask of a task under which each feature counts.
ASK_OF: Mapping[Feature, str] = {
    "table_name": "names",
    "column_name": "names",
    "extra_column": "names",
    "type": "types",
    "length": "types",
    "nullability": "nullability",
    "default": "defaults",
    "primary_key": "keys",
    "foreign_key": "keys",
    "unique": "indexes",
    "index": "indexes",
    "enum": "types",
    "action": "actions",
    "check": "checks",
}
ALL_ASKS = tuple(dict.fromkeys(ASK_OF.values()))
#: What a feature is in one schema: a name, a type or some SQL; whether a column takes NULL or has
#: a default; a primary key's columns; the foreign keys on some columns; or whether an index is
#: unique.
Value = str | bool | tuple[str, ...] | tuple[ForeignKey, ...]


@dataclass(frozen=True)
class Difference:
    """Code decides from the values. `wanted` and `built` word them for people."""

    feature: Feature
    #: These are the wanted names. Only an extra column goes by its built name.
    table: str
    columns: tuple[str, ...]
    #: Each is None where that schema has no such object.
    wanted_value: Value | None
    built_value: Value | None = None
    #: The table or a column was not found at all, and the difference only follows from that.
    absent: bool = False
    #: The built names that could each be the wanted one, so that none was paired with it.
    candidates: tuple[str, ...] = ()

    @property
    def wanted(self) -> str:
        if self.feature in ("table_name", "column_name"):
            return f"{self.feature.removesuffix('_name')} {self.wanted_value}"
        if self.wanted_value is None:
            return f"no {_NOUNS.get(self.feature, self.feature)}"
        return self._worded(self.wanted_value)

    @property
    def built(self) -> str:
        if self.candidates:
            return f"nothing certain (ambiguous: {', '.join(self.candidates)})"
        return "nothing" if self.built_value is None else self._worded(self.built_value)

    def _worded(self, value: Value) -> str:
        if isinstance(value, str):
            return value or "a column of no type"
        if isinstance(value, bool):
            return _WORDS[self.feature, value]
        if self.feature == "primary_key":
            return f"primary key {_listed(map(str, value))}" if value else "no primary key"
        keys = (key for key in value if isinstance(key, ForeignKey))
        return " and ".join(f"a foreign key to {k.table}{_listed(k.references)}" for k in keys)

    def __str__(self) -> str:
        place = self.table
        if self.columns:
            place += f".{self.columns[0]}" if len(self.columns) == 1 else _listed(self.columns)
        return f"{place}: wanted {self.wanted}, built {self.built}"


_NOUNS = {"extra_column": "column", "foreign_key": "foreign key", "unique": "unique constraint"}
_WORDS: Mapping[tuple[Feature, bool], str] = {
    ("nullability", True): "nullable",
    ("nullability", False): "NOT NULL",
    ("default", True): "a default",
    ("default", False): "no default",
    ("unique", True): "a unique constraint",
    ("index", False): "an index",
    ("index", True): "a unique one, which refuses repeats",
}


@dataclass(frozen=True)
class ColumnPair:
    wanted: Column
    built: Column
    #: How the built type compares with the wanted one.
    relation: Relation


@dataclass(frozen=True)
class TablePair:
    wanted: str
    built: str
    columns: tuple[ColumnPair, ...]


@dataclass(frozen=True)
class Ambiguity:
    """A wanted table or column that is left unpaired, because it had several candidates."""

    table: str
    column: str | None
    candidates: tuple[str, ...]


@dataclass(frozen=True)
class RightName:
    tables: int
    of_tables: int
    columns: int
    of_columns: int
    renamed_tables: dict[str, str]


@dataclass(frozen=True)
class Comparison:
    tables: tuple[TablePair, ...]
    ambiguous: tuple[Ambiguity, ...]
    right_name: RightName
    differences: tuple[Difference, ...]
    #: Whether any wanted type states a length, a precision or a scale.
    wants_lengths: bool
    #: The defaults, enums and checks that no row could show to be right or wrong.
    undecided: tuple["Fact", ...] = ()

    def gaps(self, asks: Collection[str]) -> list[Difference]:
        """The differences that these asks cover. What was never made lacks only its name."""
        asked = (found for found in self.differences if ASK_OF[found.feature] in asks)
        return [d for d in asked if not d.absent or d.feature in ("table_name", "column_name")]


@dataclass(frozen=True)
class _Match:
    """A wanted table and its built table, which is empty if none was found."""

    name: str
    wanted: Table
    built_name: str | None
    built: Table
    columns: dict[str, ColumnPair]
    #: The built names that were ambiguous, by column. The table's own are under None.
    candidates: dict[str | None, tuple[str, ...]]
    #: It is None if no rows were tried. Defaults and checks are then compared by their SQL.
    findings: tuple[RowFinding, ...] | None = None

    def as_wanted(self, names: Iterable[str]) -> tuple[str, ...] | None:
        """It is None if one of these built columns is not a wanted one."""
        wanted = {pair.built.name: name for name, pair in self.columns.items()}
        return tuple(wanted[name] for name in names) if wanted.keys() >= {*names} else None

    def faults(self, feature: Feature, columns: tuple[str, ...]) -> list[RowFinding]:
        found = (f for f in self.findings or () if (f.feature, f.columns) == (feature, columns))
        return [finding for finding in found if finding.built]

    def as_built(self, names: Iterable[str]) -> tuple[str | None, ...]:
        return tuple(self.columns[n].built.name if n in self.columns else None for n in names)

    def differs(
        self,
        feature: Feature,
        columns: tuple[str, ...],
        wanted: Value | None,
        built: Value | None = None,
    ) -> Difference:
        absent = self.built_name is None or None in self.as_built(columns)
        return Difference(feature, self.name, columns, wanted, built, absent)

    def misnamed(self, column: str | None, built: str | None) -> Difference:
        """The difference in a column's name, or with no column in the table's."""
        if column is None:
            found = self.differs("table_name", (), self.name, built)
        else:
            found = self.differs("column_name", (column,), column, built)
        return replace(found, candidates=self.candidates.get(column, ()))


def compare(wanted: Schema, built: Schema, own: Collection[tuple[str, str]] = ()) -> Comparison:
    """A built table's column that is in `own` is paired only with one of the very same name."""
    pairing = pair_tables(wanted.tables, built.tables)
    matches = {name: _match(name, wanted, built, pairing, own) for name in wanted.tables}
    differences: list[Difference] = []
    for match in matches.values():
        differences += _names(match)
        for column in match.wanted.columns:
            differences += _column(match, column, wanted.dialect, built.dialect)
            differences += _labels(match, column, built.dialect)
            differences += _default(match, column, wanted.dialect, built.dialect)
        differences += _primary_key(match)
        has_restrict = all(dialect_of(one.dialect).has_restrict for one in (wanted, built))
        differences += _foreign_keys(match, matches, has_restrict=has_restrict)
        differences += _indexes(match)
        differences += _checks(match, wanted.dialect, built.dialect)
        differences += _dropped(match, wanted.dropped.get(match.name, Table(())), built.dialect)
    tables = tuple(
        TablePair(match.name, match.built_name, tuple(match.columns.values()))
        for match in matches.values()
        if match.built_name is not None
    )
    ambiguous = tuple(
        Ambiguity(match.name, column, found)
        for match in matches.values()
        for column, found in match.candidates.items()
    )
    columns = (column for table in wanted.tables.values() for column in table.columns)
    wants_lengths = any(read_type(column.type, wanted.dialect).size for column in columns)
    names = _right_name(wanted, tables)
    undecided = tuple(
        Fact(found.feature, match.name, found.columns)
        for match in matches.values()
        for found in match.findings or ()
        if found.built is None
    )
    return Comparison(tables, ambiguous, names, tuple(differences), wants_lengths, undecided)


def row_test_key(name: str, wanted: Schema) -> str:
    """One built schema is compared with several wanted ones, whose findings must not be mixed."""
    return f"{name} {digest(wanted.tables[name])[:12]}"


class Fact(NamedTuple):
    """One thing that a task asks of a built schema, such as the type of one column."""

    feature: Feature
    table: str
    columns: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The words that distinguish this fact from the others of its table."""
        return " ".join((self.feature, *self.columns))

    @classmethod
    def of(cls, feature: Feature, table: str, columns: tuple[str, ...]) -> "Fact":
        """The absence of extra columns is one fact, however many extra ones were built."""
        return cls(feature, table, () if feature == "extra_column" else columns)


def facts_asked(wanted: Schema, asks: Collection[str], engine: Dialect) -> list[Fact]:
    """The facts that are asked and that the engine can show: all that an empty database lacks."""
    facts = [*map(_broken_by, compare(wanted, Schema(engine, {})).differences)]
    facts += (Fact("extra_column", table) for table in wanted.tables)
    return [fact for fact in dict.fromkeys(facts) if ASK_OF[fact.feature] in asks]


def unasked(wanted: Schema, asks: Collection[str]) -> tuple[str, ...]:
    """The other asks that the schema has facts for. A key that is numbered has no default."""
    facts = facts_asked(wanted, {*ALL_ASKS} - {*asks}, wanted.dialect)
    numbered = {Fact("default", name, table.primary_key) for name, table in wanted.tables.items()}
    held = {ASK_OF[fact.feature] for fact in facts if fact not in numbered}
    return tuple(ask for ask in ALL_ASKS if ask in held)


def with_unwanted(facts: list[Fact], comparison: Comparison, asks: Collection[str]) -> list[Fact]:
    """These facts, and one more for each constraint or default that should not have been built."""
    unwanted = (d for d in comparison.differences if not (d.wanted_value or d.absent))
    more = (_broken_by(found) for found in unwanted if ASK_OF[found.feature] in asks)
    return list(dict.fromkeys((*facts, *more)))


def facts_held(facts: Collection[Fact], comparison: Comparison) -> set[Fact]:
    built = {pair.wanted for pair in comparison.tables}
    return {fact for fact in facts if fact.table in built} - {
        *map(_broken_by, comparison.differences)
    }


def _broken_by(difference: Difference) -> Fact:
    return Fact.of(difference.feature, difference.table, difference.columns)


def _match(
    name: str, wanted: Schema, built: Schema, tables: Pairing, own: Collection[tuple[str, str]]
) -> _Match:
    table, found, choice = wanted.tables[name], tables.pairs.get(name), tables.ambiguous.get(name)
    if found is None:
        return _Match(name, table, None, Table(()), {}, {None: choice} if choice else {})
    other = built.tables[found]
    names = {column.name for column in table.columns}
    given = tuple(c for c in other.columns if c.name in names or (found, c.name) not in own)
    pairing = pair_columns(name, table, replace(other, columns=given))
    built_columns = {column.name: column for column in other.columns}
    columns = {}
    for column in table.columns:
        if column.name in pairing.pairs:
            paired = built_columns[pairing.pairs[column.name]]
            types = column_type(column, wanted.dialect), column_type(paired, built.dialect)
            columns[column.name] = ColumnPair(column, paired, relate(*types))
    findings = built.row_findings.get(row_test_key(name, wanted)) if built.row_findings else None
    return _Match(name, table, found, other, columns, dict(pairing.ambiguous.items()), findings)


def _right_name(wanted: Schema, tables: tuple[TablePair, ...]) -> RightName:
    renamed = {table.wanted: table.built for table in tables if table.wanted != table.built}
    columns = sum(pair.wanted.name == pair.built.name for table in tables for pair in table.columns)
    exact = len(tables) - len(renamed)
    return RightName(exact, len(wanted.tables), columns, wanted.column_count, renamed)


def _names(match: _Match) -> Iterator[Difference]:
    if match.built_name != match.name:
        yield match.misnamed(None, match.built_name)
    names = [column.name for column in match.wanted.columns]
    built_names = match.as_built(names)
    for name, built_name in zip(names, built_names, strict=True):
        if built_name != name:
            yield match.misnamed(name, built_name)
    paired = set(built_names)
    for column in match.built.columns:
        if column.name not in paired:
            yield Difference("extra_column", match.name, (column.name,), None, column.type)


def _column(
    match: _Match, wanted: Column, dialect: Dialect, engine: Dialect
) -> Iterator[Difference]:
    place, wanted_type = (wanted.name,), column_type(wanted, dialect)
    # Frameworks are right to leave lengths out on an engine that does not enforce them.
    shows_lengths = dialect_of(engine).enforces_types
    pair = match.columns.get(wanted.name)
    if pair is None:
        yield match.differs("type", place, wanted.type)
        if shows_lengths and wanted_type.size:
            yield match.differs("length", place, wanted.type)
        yield match.differs("nullability", place, wanted.nullable)
        return
    built, built_type = pair.built, column_type(pair.built, engine)
    if pair.relation in ("narrower", "different"):
        yield match.differs("type", place, wanted.type, built.type)
    if shows_lengths and sizes_differ(wanted_type, built_type):
        yield match.differs("length", place, wanted.type, built.type)
    # Only SQLite lets a key hold NULL.
    in_key = wanted.name in match.wanted.primary_key
    if wanted.nullable != built.nullable and not (in_key and wanted.nullable):
        yield match.differs("nullability", place, wanted.nullable, built.nullable)


def _labels(match: _Match, wanted: Column, engine: Dialect) -> Iterator[Difference]:
    """Where the engine has no enums, it is enough that the column takes every label."""
    place, pair, dialect = (wanted.name,), match.columns.get(wanted.name), dialect_of(engine)
    if not wanted.labels:
        return
    has_enums = dialect.has_custom_types if wanted.type.endswith("[]") else dialect.enforces_types
    built: str | None = None
    if pair is None:
        is_wrong = has_enums
    elif pair.built.labels:
        is_wrong, built = {*pair.built.labels} != {*wanted.labels}, _labels_text(pair.built)
    elif any(pair.built.name in columns_in(check, match.built) for check in match.built.checks):
        faults = [f for f in match.faults("enum", place) if has_enums or not f.is_too_lax]
        is_wrong, built = bool(faults), faults[0].built if faults else None
    else:
        is_wrong, built = has_enums, f"{pair.built.type}, with no labels"
    if is_wrong:
        yield match.differs("enum", place, _labels_text(wanted), built)


def _labels_text(column: Column) -> str:
    return f"the labels {', '.join(map(repr, column.labels))}"


def _default(
    match: _Match, wanted: Column, dialect: Dialect, engine: Dialect
) -> Iterator[Difference]:
    place, pair = (wanted.name,), match.columns.get(wanted.name)
    sql = stated_default(wanted, dialect, engine)
    value = f"DEFAULT {sql}" if sql else wanted.has_default
    if pair is None or not pair.built.has_default:
        if wanted.has_default:
            yield match.differs("default", place, value, False if pair else None)
    elif not wanted.has_default:
        # Engines number integer keys without being asked.
        if wanted.name not in match.wanted.primary_key:
            yield match.differs("default", place, value, built=True)
    elif sql:
        built = stated_default(pair.built, engine, engine)
        is_untried = match.findings is None or built is None
        if built != sql if is_untried else match.faults("default", place):
            text = f"DEFAULT {built}" if built else "a numbered or computed column"
            yield match.differs("default", place, value, text)


def _checks(match: _Match, dialect: Dialect, engine: Dialect) -> Iterator[Difference]:
    def by_columns(table: Table, own: Dialect) -> dict[tuple[str, ...], str]:
        texts: dict[tuple[str, ...], list[str]] = {}
        for check in table.checks:
            text = f"CHECK ({stated_check(check, table, own, engine)})"
            texts.setdefault(columns_in(check, table), []).append(text)
        return {columns: " and ".join(sorted(own)) for columns, own in texts.items() if columns}

    wanted = by_columns(match.wanted, dialect)
    if match.findings is None:
        built = {match.as_wanted(c): text for c, text in by_columns(match.built, engine).items()}
    else:
        # What the rows found no fault in is as good as the wanted SQL.
        built = {c: text for c, text in wanted.items() if None not in match.as_built(c)}
        faults = (found for found in reversed(match.findings) if found.feature == "check")
        built |= {found.columns: found.built for found in faults if found.built}
    for columns in filter(None, dict.fromkeys((*wanted, *built))):
        if wanted.get(columns) != built.get(columns):
            yield match.differs("check", columns, wanted.get(columns), built.get(columns))


def _dropped(match: _Match, dropped: Table, engine: Dialect) -> Iterator[Difference]:
    """A schema task allows other foreign keys and indexes. What a change drops must be gone."""
    for key in dropped.foreign_keys:
        columns = match.as_built(key.columns)
        keys = (k for k in match.built.foreign_keys if (k.columns, k.table) == (columns, key.table))
        if left := tuple(keys):
            yield match.differs("foreign_key", key.columns, None, left)
    keys_need = [key.columns for key in match.wanted.foreign_keys]
    for names in dropped.indexes:
        is_needed = dialect_of(engine).indexes_foreign_keys and names in keys_need
        if match.as_built(names) in match.built.indexes and not is_needed:
            yield match.differs("index", names, None, built=False)


def _primary_key(match: _Match) -> Iterator[Difference]:
    wanted, built = match.wanted.primary_key, match.built.primary_key
    # A key on an extra column constrains no wanted column. The extra column is reported instead.
    harmless = not wanted and set(built).isdisjoint(match.as_built(match.columns))
    if match.as_built(wanted) != built and not harmless:
        yield match.differs("primary_key", wanted, wanted, built)


def _foreign_keys(
    match: _Match, matches: Mapping[str, _Match], *, has_restrict: bool
) -> Iterator[Difference]:
    def actions(key: ForeignKey) -> str:
        text = f"ON DELETE {key.on_delete} ON UPDATE {key.on_update}"
        return text if has_restrict else text.replace("RESTRICT", NO_ACTION)

    for key in match.wanted.foreign_keys:
        target = matches.get(key.table)
        if target is None:  # a table outside the task's subset
            continue
        columns = match.as_built(key.columns)
        links = set(zip(columns, target.as_built(key.references), strict=False))
        candidates = [
            built for built in match.built.foreign_keys if set(built.columns) == set(columns)
        ]
        right = [
            built
            for built in candidates
            if built.table == target.built_name
            and set(zip(built.columns, built.references, strict=False)) == links
        ]
        wanted = key.actions or None
        allowed = [actions(own) for own in match.wanted.foreign_keys if own.columns == key.columns]
        if not right:
            absent = None in columns or None in target.as_built(key.references)
            found = tuple(candidates) or None
            yield Difference("foreign_key", match.name, key.columns, (key,), found, absent)
            if wanted:
                yield Difference("action", match.name, key.columns, wanted, absent=True)
        # Where a migration added the new key and left the old one, both of them act.
        elif others := [built for built in right if actions(built) not in allowed]:
            yield match.differs("action", key.columns, wanted, others[0].actions or "no action")


def _indexes(match: _Match) -> Iterator[Difference]:
    unique = (*match.built.unique, match.built.primary_key)
    for columns in match.wanted.unique:
        if not any(set(match.as_built(columns)) == set(built) for built in unique):
            yield match.differs("unique", columns, wanted=True)
    wanted_keys = [set(key) for key in (*match.wanted.unique, match.wanted.primary_key) if key]
    for columns in match.wanted.indexes:
        may_repeat = not any(key <= set(columns) for key in wanted_keys)
        if may_repeat and any(set(match.as_built(columns)) == set(built) for built in unique):
            yield match.differs("index", columns, wanted=False, built=True)
        elif match.as_built(columns) not in (*match.built.indexes, *unique):
            yield match.differs("index", columns, wanted=False)
    for columns in filter(None, map(match.as_wanted, match.built.unique)):
        is_reported = any({*columns} == {*index} for index in match.wanted.indexes)
        if not (is_reported or any(key <= {*columns} for key in wanted_keys)):
            yield match.differs("unique", columns, None, built=True)


def _listed(names: Iterable[str]) -> str:
    return f"({', '.join(names)})"
