"""Renders results for a terminal, a browser, a pull request and CI. It counts nothing."""
