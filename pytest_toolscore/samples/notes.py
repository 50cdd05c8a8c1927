"""A sample MCP server that keeps notes, over stdio.

It needs only the standard library, so it can be copied anywhere and starts quickly. Notes stay in
memory unless the variable `NOTES_FILE` names a JSON file to keep them in.
"""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False  # Importing typing or pathlib would slow every start.
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
FIELDS = {
    "id": {"type": "integer", "description": "The id of a note."},
    "title": {"type": "string", "description": "A short title."},
    "body": {"type": "string", "description": "The text of the note."},
}
READS = {"readOnlyHint": True}
ADDS = {"readOnlyHint": False, "destructiveHint": False, "idempotentHint": False}
OVERWRITES = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": True}


def tool(name: str, purpose: str, hints: Json, required: str = "", optional: str = "") -> Json:
    return {
        "name": name,
        "description": purpose,
        "inputSchema": {
            "type": "object",
            "properties": {field: FIELDS[field] for field in f"{required} {optional}".split()},
            "required": required.split(),
            "additionalProperties": False,
        },
        "annotations": {**hints, "openWorldHint": False},
    }


TOOLS = [
    tool("create_note", "Create a note and return it with its id.", ADDS, "title body"),
    tool("list_notes", "List every note, oldest first.", READS),
    tool("get_note", "Return one note.", READS, "id"),
    tool("update_note", "Replace a note's title, body or both.", OVERWRITES, "id", "title body"),
    tool("delete_note", "Delete a note for good.", OVERWRITES, "id"),
]


class Refused(Exception):
    """A call that the caller can put right."""


class Notes:
    """The store. Each tool is the method of its name."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._notes: list[Json] = []
        self._last_id = 0

    def create_note(self, title: str, body: str) -> Json:
        self._last_id += 1
        self._notes.append({"id": self._last_id, "title": title, "body": body})
        return self._notes[-1]

    def list_notes(self) -> Json:
        return {"notes": self._notes}

    def get_note(self, id: int) -> Json:
        for note in self._notes:
            if note["id"] == id:
                return note
        raise Refused(f"no note has the id {id}")

    def update_note(self, id: int, **changes: str) -> Json:
        note = self.get_note(id)
        note.update(changes)
        return note

    def delete_note(self, id: int) -> Json:
        self._notes.remove(self.get_note(id))
        return {"deleted": id}

    def load(self) -> None:
        if self._path and os.path.exists(self._path):  # noqa: PTH110
            with open(self._path, encoding="utf-8") as file:  # noqa: PTH123
                stored = json.loads(file.read() or '{"notes": []}')
            self._notes = stored["notes"]
            self._last_id = max([stored.get("last_id", 0), *(note["id"] for note in self._notes)])

    def save(self) -> None:
        if self._path:
            with open(self._path, "w", encoding="utf-8") as file:  # noqa: PTH123
                json.dump({"notes": self._notes, "last_id": self._last_id}, file)


def check(arguments: Json, schema: Json) -> None:
    for name in schema["required"]:
        if name not in arguments:
            raise Refused(f"{name} is required")
    for name, value in arguments.items():
        if name not in schema["properties"]:
            raise Refused(f"there is no argument named {name}")
        if type(value) is not (int if name == "id" else str):
            raise Refused(f"{name} must be of type {FIELDS[name]['type']}")


def call(notes: Notes, called: Json, arguments: Json) -> Json:
    try:
        check(arguments, called["inputSchema"])
        notes.load()
        value = getattr(notes, called["name"])(**arguments)
        if not called["annotations"]["readOnlyHint"]:
            notes.save()
    except (Refused, OSError) as error:
        return {"content": [{"type": "text", "text": f"Error: {error}"}], "isError": True}
    text = json.dumps(value, ensure_ascii=False)
    return {"content": [{"type": "text", "text": text}], "structuredContent": value}


def answer(notes: Notes, method: str, params: Json) -> Json:
    if method == "initialize":
        asked = params.get("protocolVersion")
        return {
            "result": {
                "protocolVersion": asked if asked in VERSIONS else VERSIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "notes", "version": "1.0.0"},
            }
        }
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": f"Method not found: {method}"}}
    for offered in TOOLS:
        if offered["name"] == params.get("name"):
            return {"result": call(notes, offered, params.get("arguments") or {})}
    return {"error": {"code": -32602, "message": f"Unknown tool: {params.get('name')}"}}


def main() -> None:
    """Serve until standard input closes."""
    notes = Notes(os.environ.get("NOTES_FILE"))
    for line in sys.stdin.buffer:
        try:
            message = json.loads(line)
        except ValueError:
            continue
        if isinstance(message, dict) and "id" in message and "method" in message:
            reply = answer(notes, message["method"], message.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
