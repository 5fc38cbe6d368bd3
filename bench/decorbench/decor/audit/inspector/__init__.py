"""Scans the sandbox from the inside, with no more rights than the agent has.

This folder is mounted there and run alone, so it may import only itself and the standard library.
It reports what it finds. The code outside the sandbox decides which findings are leaks.
"""
