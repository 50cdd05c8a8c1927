"""The README and the other pages, read as the tests of the documentation need them."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.outside import ROOT

UNRELATED = ("-p", "no:schemathesis", "-p", "no:asyncio")
"""Plugins that only our own tests need, and that a reader has not installed."""

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def name(self):
        return self.path.relative_to(ROOT).as_posix()

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def prose(self):
        return _FENCE.sub("", self.text)

    @property
    def fences(self):
        """The language and the text of each block of code."""
        return _FENCE.findall(self.text)

    def blocks(self, language):
        return [text for kind, text in self.fences if kind == language]


PAGES = [
    Page(path)
    for pattern in ("README.md", "docs/*.md", "examples/*/README.md")
    for path in sorted(ROOT.glob(pattern))
]

# `-k persona` must select only the tests of personas.
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name.replace("persona", "cast"))
