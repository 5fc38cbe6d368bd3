"""Reads SQL and catalogs, renders prompts, and compares a wanted schema with a built one."""
