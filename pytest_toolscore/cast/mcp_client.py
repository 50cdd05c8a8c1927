"""A persona's recorded way to the target's MCP tools."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pytest_toolscore.cast.transcript import Transcript
from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.records import Call, Tool

if TYPE_CHECKING:
    from pytest_toolscore.cast.target import Target


class McpClient:
    """All personas share one connection, so later ones see what earlier ones did."""

    def __init__(self, target: Target, transcript: Transcript) -> None:
        self._target = target
        self._transcript = transcript

    async def tools(self) -> list[Tool]:
        return list((await self._target.toolbox()).tools)

    async def call(self, tool: str, args: Mapping[str, Any] | None = None, /, **more: Any) -> Call:
        """Call a tool. Its errors and timeouts are the call's `status`; a dead server raises."""
        toolbox = await self._target.toolbox()
        arguments = {**(args or {}), **more}
        begun = self._transcript.begin(Call(tool=tool, args=arguments))
        done = await toolbox.call(tool, arguments)
        call = self._transcript.end(done.replace(id=begun.id, label=begun.label))
        if toolbox.broken:
            raise ToolscoreError(toolbox.broken)
        return call
