"""Proves, before any agent runs, that the subject's sources are out of its reach."""
