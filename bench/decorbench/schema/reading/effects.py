"""Classifies statements by what they can do to tables. An unknown one is taken to shape them."""

import re
from enum import IntEnum

from decorbench.schema.dialects import SqlDialect
from decorbench.schema.reading.statements import MODIFIERS, Statement


class Effect(IntEnum):
    #: The statement is never run.
    NONE = 0
    #: It changes rows. It is run only if later code could read them, and it may fail.
    ROWS = 1
    #: It is run because a table may need it. It may fail, since that table would then fail too.
    SUPPORTS = 2
    #: It creates, alters or drops tables, and it must succeed.
    SHAPES = 3
    #: It runs code that may shape tables and may read rows, and it must succeed.
    COMPUTES = 4


def _pattern(text: str) -> re.Pattern[str]:
    """Spaces in `text` stand for any white space, and line breaks for nothing."""
    return re.compile(re.sub(r"\n *", "", text).replace(" ", r"\s+"), re.IGNORECASE | re.DOTALL)


CREATES_TABLE = _pattern(r"CREATE (\w+ )?TABLE\b")
_SHAPING = r"(CREATE|ALTER|DROP|RENAME) ((UNIQUE|UNLOGGED|VIRTUAL) )?(TABLE|INDEX)\s"
_LOST_SEMICOLON = _pattern(rf"[\n)][\t\x20]*{_SHAPING}")
_ROUTINE = _pattern(rf"CREATE {MODIFIERS}(FUNCTION|PROCEDURE|TRIGGER|EVENT)\b")
_BLOCK = _pattern(r"DO\b")
_CAN_SHAPE = _pattern(
    r"""\b(CREATE|ALTER|DROP) (\w+ )?(TABLE|INDEX|TYPE|DOMAIN|SCHEMA|OWNED)\b
    |\b(EXECUTE|PERFORM|CALL)\b(?! (ON|FUNCTION|PROCEDURE)\b)|(:=|\bSELECT\b)[^;]*\w\("""
)
# A query shapes tables only through INTO or a function. The functions listed here are harmless.
_CALL = _pattern(
    r"""\bINTO\b|\b(?!(
    select|from|where|and|or|not|in|exists|as|on|any|cast|coalesce|concat|count|max|min|now|version
    |setval|nextval|pg_get_serial_sequence|set_config|pg_(restore|clear)_\w+_stats|lo_\w+|lowrite
    |pg_terminate_backend|create_hypertable|by_range|add_\w+_policy|set_chunk_time_interval
    |create_(distributed|reference)_table|schedule
    )\b)\w+"?\s*\("""
)
_RULES = (
    # Some migrations alter a table by writing to the catalog.
    (
        Effect.SHAPES,
        r"""(INSERT INTO|UPDATE|DELETE FROM) (pg_catalog\.)?\W?
        (sqlite_(master|schema)|pg_(attribute|class|constraint|index|type))\b""",
    ),
    (Effect.NONE, r"CREATE TABLE (IF NOT EXISTS )?\W?sqlite_"),
    (Effect.ROWS, r"(INSERT|REPLACE|UPDATE|DELETE|MERGE|TRUNCATE|COPY|LOAD (DATA|XML))\b"),
    (
        Effect.NONE,
        r"""(GRANT|REVOKE|REASSIGN|COMMENT|SECURITY LABEL|ANALYZE|VACUUM|REINDEX|CLUSTER|REFRESH
        |OPTIMIZE|FLUSH|(UN)?LOCK|SHOW|DESC|DESCRIBE|NOTIFY|CHECKPOINT|CHANGE (MASTER|REPLICATION)
        |(CREATE|ALTER|DROP) (OR REPLACE )?(ROLE|USER|GROUP|TABLESPACE|PUBLICATION|SUBSCRIPTION)
        |ALTER (SYSTEM|DEFAULT PRIVILEGES)|DROP DATABASE|CREATE (DEFINER\S* )?EVENT(?! TRIGGER)
        |SET (SESSION |LOCAL )?(ROLE|AUTHORIZATION|NAMES|CHARACTER SET|client_encoding
            |character_set_\w+|collation_connection|\w+_timeout|default_tablespace)
        |SET (@@GLOBAL|GLOBAL))\b
        |ALTER [^,]* OWNER TO [^\s,]+$
        |ALTER TABLE [^,]* ((EN|DIS)ABLE (KEYS|(\w+ )?(TRIGGER|RULE) \S+)|CLUSTER ON \S+)$""",
    ),
    (Effect.SHAPES, r"DROP .*\bCASCADE$"),
    (
        Effect.SUPPORTS,
        rf"""(SET|RESET|PRAGMA|BEGIN(?! NOT ATOMIC)|START|COMMIT|END|DISCARD|DEALLOCATE|LOAD
        |(CREATE|ALTER) DATABASE
        |(CREATE|ALTER|DROP) {MODIFIERS}(VIEW|FUNCTION|PROCEDURE|ROUTINE|AGGREGATE|(EVENT )?TRIGGER
            |EVENT|RULE|POLICY|EXTENSION|LANGUAGE|CAST|OPERATOR|COLLATION|TEXT SEARCH|STATISTICS
            |SERVER|FOREIGN|ACCESS METHOD|TRANSFORM|CONVERSION))\b""",
    ),
)
_COMPILED = [(found, _pattern(text)) for found, text in _RULES]
_QUERY = _pattern(r"(SELECT|VALUES|WITH)\b")
_CHANGES_ROWS = _pattern(r"WITH\b.*\b(INSERT INTO|UPDATE|DELETE FROM)\b")
_DYNAMIC = _pattern(r"(CALL|EXECUTE|BEGIN NOT ATOMIC)\b|\\(gexec|if)")


def effect(statement: Statement, dialect: SqlDialect) -> Effect:
    sql = statement.sql
    found = next((found for found, pattern in _COMPILED if pattern.match(sql)), None)
    if found is None:
        return _effect_of_code(sql, dialect)
    # With a semicolon missing, a table would vanish along with the harmless statement before it.
    has_bare_body = dialect.has_bare_routine_bodies and _ROUTINE.match(sql)
    if found < Effect.SHAPES and _LOST_SEMICOLON.search(sql) and not has_bare_body:
        keywords = dialect.masked(dialect.without_comments(sql))
        return Effect.SHAPES if _LOST_SEMICOLON.search(keywords) else found
    return found


def _effect_of_code(sql: str, dialect: SqlDialect) -> Effect:
    if _BLOCK.match(sql):
        return Effect.COMPUTES if _CAN_SHAPE.search(sql) else Effect.SUPPORTS
    if not _QUERY.match(sql):
        return Effect.COMPUTES if _DYNAMIC.match(sql) else Effect.SHAPES
    keywords = dialect.masked(sql)
    if _LOST_SEMICOLON.search(keywords):
        return Effect.SHAPES
    if _CHANGES_ROWS.match(keywords):
        return Effect.ROWS
    can_shape = dialect.queries_can_shape_tables and _CALL.search(keywords)
    return Effect.COMPUTES if can_shape else Effect.SUPPORTS
