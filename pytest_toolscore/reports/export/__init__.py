"""Runs for other tools: neutral records and CSV."""
