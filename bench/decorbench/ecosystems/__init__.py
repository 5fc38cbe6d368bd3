"""All that depends on the subject's language and its package manager. Start at base.py."""
