"""Taking values out of other programs' JSON, in which any field may have any type."""

from __future__ import annotations

import json
from typing import Any

Object = dict[str, Any]


def mapping(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    """Text as it is, a whole number as text, and nothing for the rest."""
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""


def count(value: Any) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def parsed(value: Any) -> Any:
    """The object or array that JSON text spells; any other value is left as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def content_text(content: Any) -> str:
    """The text of a message or a result, which is a string or a list of typed parts."""
    if content is None:
        return ""
    if isinstance(content, list) and all("type" in mapping(part) for part in content):
        return "\n".join(_part_text(part) for part in content)
    return as_text(content)


def _part_text(part: Object) -> str:
    kind = string(part["type"])
    if isinstance(text := part.get("text", mapping(part.get("resource")).get("text")), str):
        return text
    if any(word in kind for word in ("image", "audio", "document", "input_file")):
        return f"[{kind}]"
    return as_text(part)
