"""How each language's packages are packed and installed. Start at `base.py`."""
