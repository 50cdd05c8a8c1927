"""Verdicts on runs. Everything here is a pure function of a row and its rules."""
