"""Intervals, tests and decisions over runs."""
