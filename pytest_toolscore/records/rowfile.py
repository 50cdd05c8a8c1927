"""A row file that is open for writing, with the journal of its spending beside it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pytest_toolscore.files.jsonl import AppendLog
from pytest_toolscore.files.text import cannot
from pytest_toolscore.records.run import Run
from pytest_toolscore.records.store import iter_runs


class RowFile:
    """Holds the file against other processes. If nothing is written, nothing is left behind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal_path = path.parent / f"{path.name}.budget"
        self._journal: AppendLog | None = None
        self._lock = threading.Lock()
        self._is_new, self._folder_is_new = not path.exists(), not path.parent.exists()
        self._log = AppendLog(path)
        if self._is_new:
            # Deleting the rows is how one starts a study afresh, and that renews its budget.
            try:
                self._journal_path.unlink(missing_ok=True)
            except OSError as error:
                self.close()
                raise cannot("remove", self._journal_path, error) from None

    def runs(self) -> Iterator[Run]:
        return iter_runs(self.path)

    def append(self, row: str, *, sync: bool = True) -> None:
        with self._lock:
            self._log.append(row, sync=sync)

    def journal(self) -> AppendLog:
        if self._journal is None:
            self._journal = AppendLog(self._journal_path)
        return self._journal

    def close(self) -> None:
        with contextlib.suppress(OSError):
            paths = [path for path in (self.path, self._journal_path) if path.exists()]
            if self._is_new and not any(path.stat().st_size for path in paths):
                for path in paths:
                    path.unlink()
                if self._folder_is_new:
                    self.path.parent.rmdir()
        if self._journal is not None:
            self._journal.close()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
