"""Takes an author from a checkout to a first run: init, doctor and the cache's upkeep."""
