"""Takes an agent through a workflow's stages within one trial. Start at `runner.py`."""
