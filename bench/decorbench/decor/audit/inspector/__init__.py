"""Looks around from inside the sandbox, with no more rights than the agent.

This folder is mounted there and run alone, so it imports nothing but itself and the standard
library. It says what it saw; whether that is a leak is weighed outside.
"""
