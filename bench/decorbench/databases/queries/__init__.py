"""Programs that run in a sandbox, one for each engine, and print its catalog."""
