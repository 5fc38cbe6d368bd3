"""How each database engine is started and read inside a sandbox."""
