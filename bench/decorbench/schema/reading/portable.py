"""Rewrites what the scratch engine lacks, where that changes no fact that the bench reads.

A dump names the collations, tablespaces and owners of the server that it came from, and the syntax
of that server's version. Each pattern is matched outside strings and quoted names.
"""

import re
from collections.abc import Iterator

from decorbench.schema.reading.quoting import masked
from decorbench.schema.shape import Dialect

_NAME = r"""(?:[\w$]+|"_*"|`_*`|'_*')"""
_TABLE = r"(?:CREATE|ALTER)\s+(?:\w+\s+){0,2}(?:TABLE|INDEX|DOMAIN|TYPE)\b"
# Brackets nest, and patterns do not, so each stands for an expression at most this deep.
_BRACKETS = r"\([^()]*\)"
for _ in range(12):
    _BRACKETS = rf"\((?:[^()]++|{_BRACKETS})*\)"
# Fills a column of any type, as the expression that it stands for did.
_SOME_VALUE = "DEFAULT (IF(RAND(), NULL, NULL))"
_CHECK = rf"(?:\bCONSTRAINT\s+(?:{_NAME}\s*)?)?CHECK \(1\)"
_KEY_PART = rf"(?:{_NAME}(?:\s*\(\d+\))?(?:\s+(?:ASC|DESC))?\s*,\s*)*"
_ON_EXPRESSION = rf"(?=\(\s*{_KEY_PART}\(){_BRACKETS}"

#: For each dialect: how the statement opens, what to find in it, and what to put there.
#: A group named "kept", at the start of what is found, stays.
_REWRITES: dict[Dialect, list[tuple[str, str, str]]] = {
    "sqlite": [(_TABLE, rf"\bCOLLATE\s+{_NAME}", "")],
    "postgres": [
        (_TABLE, rf"\bCOLLATE\s+{_NAME}(?:\.{_NAME})?", ""),
        (_TABLE, rf"\bSET\s+TABLESPACE\s+{_NAME}", "SET TABLESPACE pg_default"),
        (_TABLE, rf"\bUSING\s+INDEX\s+TABLESPACE\s+{_NAME}", ""),
        ("CREATE", rf"(?<=\))\s*TABLESPACE\s+{_NAME}", ""),
        ("CREATE", r"(?<=\))\s*WITH\s+OIDS\b", ""),
        (_TABLE, r"\bOIDS\s*=\s*TRUE\b", "OIDS=FALSE"),
        (_TABLE, r"\bON\s+COMMIT\s+DROP\b", ""),
        (_TABLE, r"(?<![(,])\s+NOT\s+ENFORCED\b", ""),
        (
            _TABLE,
            rf"(?P<kept>\bGENERATED\s+ALWAYS\s+AS\s*{_BRACKETS})(?:\s*(?:STORED|VIRTUAL)\b)?",
            " STORED",
        ),
        ("CREATE", r"^CREATE\s+SCHEMA\s+(?=public\b)", "CREATE SCHEMA IF NOT EXISTS "),
        ("SET", r"^SET\s+LOCAL\b", "SET"),
        ("ALTER", rf"^ALTER\s+DATABASE\s+{_NAME}(?=\s+SET\s+search_path)", "ALTER DATABASE app"),
        # Bodies are not checked, so a routine in any language can exist for a default to name.
        (
            r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE)",
            r"\bLANGUAGE\s+pl(?:python|perl|v8|tcl|java|r|rust|lua|sh)\d?u?\b",
            "LANGUAGE plpgsql",
        ),
    ],
    "mysql": [
        ("CREATE|ALTER", rf"\bDEFINER\s*=\s*{_NAME}\s*@\s*{_NAME}", ""),
        ("CREATE|ALTER", r"\butf8mb4_(?:\w+_)?0900_\w+", "utf8mb4_general_ci"),
        ("CREATE|ALTER", r"\b(?:DEFAULT\s+)?ENCRYPTION\s*=?\s*'_*'", ""),
        (_TABLE, r"\b(?:COMPRESSION|(?:SECONDARY_)?ENGINE_ATTRIBUTE)\s*=\s*'_*'", ""),
        (_TABLE, r"\b(?:AUTOEXTEND_SIZE|SECONDARY_ENGINE)\s*=\s*\w+", ""),
        (_TABLE, r"\b(?:DATA|INDEX)\s+DIRECTORY\s*=?\s*'_*'", ""),
        (_TABLE, r"\bENGINE\s*=\s*(?:ARCHIVE|BLACKHOLE|FEDERATED)\b", "ENGINE=MyISAM"),
        (_TABLE, r"\bENGINE\s*=\s*(?:NDB|NDBCLUSTER|ROCKSDB|TOKUDB)\b", "ENGINE=InnoDB"),
        (_TABLE, r"\bTYPE\s*=\s*(?=(?:MyISAM|InnoDB|HEAP)\b)", "ENGINE="),
        (_TABLE, r"\bALGORITHM\s*=\s*(?:INSTANT|INPLACE)\b", "ALGORITHM=DEFAULT"),
        (_TABLE, r"\bLOCK\s*=\s*NONE\b", "LOCK=DEFAULT"),
        (_TABLE, rf"\bWITH\s+PARSER\s+{_NAME}|\bSRID\s+\d+|\bNOT\s+SECONDARY\b", ""),
        (_TABLE, rf"\bALTER\s+(?:INDEX|COLUMN)\s+{_NAME}\s+(?:SET\s+)?(?:IN)?VISIBLE\b", "FORCE"),
        (_TABLE, r"(?P<kept>[)']|\b(?:NULL|BTREE|HASH|AUTO_INCREMENT))\s+(?:IN)?VISIBLE\b", ""),
        (_TABLE, r"(?<=`\s)geomcollection\b", "geometrycollection"),
        (_TABLE, r"\bDROP\s+CHECK\b", "DROP CONSTRAINT IF EXISTS"),
        # MariaDB has other functions than MySQL, and no NOT NULL on a generated column.
        (_TABLE, rf"\bCHECK\s*{_BRACKETS}(?:\s*(?:NOT\s+)?ENFORCED\b)?", "CHECK (1)"),
        # On a column, MariaDB takes a check only last and with no name.
        (_TABLE, rf"(?P<kept>(?:[,(]|\bADD)\s*{_CHECK})|{_CHECK}", ""),
        (_TABLE, rf"\bDEFAULT\s*(?!\(\s*NULL\s*\)){_BRACKETS}", _SOME_VALUE),
        (
            _TABLE,
            rf"\b(?:GENERATED\s+ALWAYS\s+)?AS\s*(?!\([\s(]*(?:SELECT|WITH)\b){_BRACKETS}"
            r"(?:\s*(?:VIRTUAL|STORED|PERSISTENT)\b)?",
            _SOME_VALUE,
        ),
        # Indexes on expressions are no part of the facts.
        (
            r"CREATE\s+(?:\w+\s+)?TABLE",
            rf",\s*(?:UNIQUE\s+)?(?:KEY|INDEX)\s*{_NAME}?\s*{_ON_EXPRESSION}[^,)]*",
            "",
        ),
        (
            r"ALTER\s+TABLE",
            rf"\bADD\s+(?:UNIQUE\s+)?(?:KEY|INDEX)\s*{_NAME}?\s*{_ON_EXPRESSION}[^,]*",
            "FORCE",
        ),
        (r"CREATE\s+(?:UNIQUE\s+)?INDEX", rf"^[^(]*{_ON_EXPRESSION}.*", "DO 0"),
    ],
}
_FLAGS = re.IGNORECASE | re.DOTALL
_QUOTED_COLLATION = re.compile(r"""(?i)(\bCOLLATE\s*=?\s*)(['"`])(utf8mb4_\w+)\2""")
_ROLE = re.compile(r'(?i)\b(?:OWNER\s+TO|AUTHORIZATION|TO|FROM)\s+("[^"\n]+"|\w+)')
# PostgreSQL 18 added these, and dumps name them in defaults.
_NEWER_FUNCTIONS = ("uuidv4", "uuidv7")


def portable(sql: str, dialect: Dialect) -> str:
    if dialect == "mysql":
        sql = _QUOTED_COLLATION.sub(r"\1 \3", sql)
    keywords = masked(sql, dialect)
    for opening, pattern, text in _REWRITES[dialect]:
        if not re.match(opening, keywords, _FLAGS):
            continue
        for match in reversed(list(re.finditer(pattern, keywords, _FLAGS))):
            start = match.start() + len(match.groupdict().get("kept") or "")
            sql, keywords = (old[:start] + text + old[match.end() :] for old in (sql, keywords))
    return sql


def postgres_stand_ins(script: list[str]) -> Iterator[str]:
    """Statements that make the roles and functions which a script takes for granted."""
    naming_roles = (sql for sql in script if re.search(r"(?i)\b(OWNER|AUTHORIZATION|GRANT)\s", sql))
    for role in sorted({role for sql in naming_roles for role in _ROLE.findall(sql)}):
        yield f"CREATE ROLE {role}"
    for name in _NEWER_FUNCTIONS:
        yield f"CREATE FUNCTION pg_catalog.{name}() RETURNS uuid RETURN gen_random_uuid()"
