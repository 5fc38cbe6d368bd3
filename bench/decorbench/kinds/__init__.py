"""What differs between schema tasks, feature tasks and the truth check. Start at `base.py`."""
