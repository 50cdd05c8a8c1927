"""Finding the credential in the reply to a login, whatever the service calls it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from pytest_toolscore.records import Call

_PASSWORD = re.compile(r"pass(word|wd|phrase)$|secret$", re.IGNORECASE)
_NAME = r"(?:session[ _-]?(?:id)?|sid|access|refresh|auth|bearer|key|ticket|token)"
_OPAQUE = r"(?=[\w+/=.~-]{0,64}\d|[\w+/=~-]{20})[\w+/=~-][\w+/=.~-]{6,}[\w+/=~-]"
_ALONE = re.compile(rf'\s*"?({_OPAQUE})"?\s*')
_NAMED = re.compile(rf"""{_NAME}["']?\s?(?:is |[:=]\s?)["']?({_OPAQUE})""", re.IGNORECASE)


def credentials_in(call: Call) -> Iterator[str]:
    """What a call that sent a password got back: a lone token, or one named like a session."""
    if call.status == "ok" and call.result and _has_password(call.args):
        if alone := _ALONE.fullmatch(call.result):
            yield alone[1]
        yield from _NAMED.findall(call.result)


def _has_password(args: object) -> bool:
    return isinstance(args, Mapping) and any(
        _PASSWORD.search(str(name)) or _has_password(value) for name, value in args.items()
    )
