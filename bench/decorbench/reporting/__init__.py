"""Renders results for a terminal, a browser, a pull request and CI. Scoring does the counting."""
