"""Runs and verdicts as people and other programs read them."""
