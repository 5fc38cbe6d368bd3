"""Parses the command line and prints: a file per command."""
