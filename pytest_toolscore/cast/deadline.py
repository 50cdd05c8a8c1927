"""A persona's time limit, which does not count its waits for a model."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator


class Deadline:
    """`left` can be read from another thread, also while the event loop is blocked."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._timeout: asyncio.Timeout | None = None
        self.expired = False

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    @contextlib.asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        timeout = asyncio.timeout(self.left)
        try:
            async with timeout as self._timeout:
                yield
        finally:
            self._timeout, self.expired = None, timeout.expired()

    @contextlib.contextmanager
    def paused(self, most: float) -> Iterator[None]:
        """Leave up to `most` seconds of this block uncounted."""
        start = time.monotonic()
        self._move(most)
        try:
            yield
        finally:
            self._move(min(time.monotonic() - start - most, 0))

    def _move(self, seconds: float) -> None:
        self._end += seconds
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + self.left)
