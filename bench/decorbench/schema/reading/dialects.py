"""Tells when SQL was written for another dialect than the one that it is read in."""

import re

from decorbench.schema.shape import Dialect

_HEADERS: dict[Dialect, str] = {
    "postgres": r"^-- PostgreSQL database (cluster )?dump",
    "mysql": r"^-- (MySQL dump|MariaDB dump|phpMyAdmin SQL Dump)",
}
# The surest come first: schemas for SQLite often borrow PostgreSQL's type names.
_SIGNS: dict[Dialect, str] = {
    "sqlite": r"\bAUTOINCREMENT\b|^PRAGMA\b|\bWITHOUT ROWID\b|\bVIRTUAL TABLE\b|\bTABLE \[",
    "mysql": r"\bAUTO_INCREMENT\b|\bENGINE ?= ?\w|/\*!\d{5}|^DELIMITER\b|^USE \S+$",
    "postgres": r"\b(BIGSERIAL|JSONB|BYTEA|TIMESTAMPTZ|plpgsql|pg_catalog)\b|\w::\w|^\\c"
    r"|\bSERIAL PRIMARY\b|\bCREATE (EXTENSION|TYPE)\b|\bAS IDENTITY\b",
}


def stated_dialect(text: str) -> Dialect | None:
    """The dialect that a dump's own header gives."""
    found = (name for name, header in _HEADERS.items() if re.search(header, text[:400], re.M))
    return next(found, None)


def likely_dialect(text: str) -> Dialect | None:
    """A guess, good for a hint under an error and for nothing else."""
    found = (name for name, sign in _SIGNS.items() if re.search(sign, text, re.I | re.M))
    return stated_dialect(text) or next(found, None)
