"""Keeping JSON data shallow enough for the recursive code that redacts, matches and writes it."""

from __future__ import annotations

from typing import Any

from pytest_toolscore.files import limits


def too_deep(value: Any, levels: int = limits.NESTING) -> bool:
    """Whether anything stands inside more than so many lists and mappings."""
    level = [value]
    for _ in range(levels + 1):
        nested = (one for one in level if isinstance(one, dict | list))
        if not (level := [v for n in nested for v in (n.values() if isinstance(n, dict) else n)]):
            return False
    return True
