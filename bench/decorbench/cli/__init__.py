"""Parses the command line and prints. Nothing else knows click."""
