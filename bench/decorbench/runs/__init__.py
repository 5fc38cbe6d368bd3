"""Carries out a plan: the audit, each trial, and the folder that keeps them."""
