"""Reading text as editors and shells save it, and showing untrusted text safely."""

from __future__ import annotations

import codecs
import difflib
import io
import json
import re
import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.files import limits

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TOKEN_CHARACTERS = string.ascii_letters + string.digits + "_.+/=~-"


def encoding_of(head: bytes) -> str:
    """Name the codec for a file that starts with `head`. It drops a byte order mark."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decoded(file: io.BufferedReader) -> io.TextIOWrapper:
    """Read a file as text, a piece at a time. A byte that is not UTF-8 becomes a surrogate."""
    encoding = encoding_of(file.peek(4)[:4])
    errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
    return io.TextIOWrapper(file, encoding=encoding, errors=errors)


def cannot(action: str, path: Path | str, error: OSError) -> ToolscoreError:
    """Explain a failed file operation, such as `cannot("read", path, error)`."""
    if isinstance(error, FileNotFoundError):
        cure = "check the path"
    elif isinstance(error, IsADirectoryError):
        cure = "name a file"
    elif action == "read":
        cure = "check the file and its permissions"
    else:
        cure = "free some space, or choose a folder that you can write to"
    return ToolscoreError(f"{path}: cannot {action} it ({error.strerror or error}); {cure}")


def read_text(path: Path, *, limit: int = limits.DOCUMENT_BYTES) -> str:
    """Read a whole UTF-8, UTF-16 or UTF-32 file, with every line end turned into a newline."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise cannot("read", path, error) from None
    except ValueError:
        raise ToolscoreError(f"{show(str(path))} cannot be a file's name; correct it") from None
    if len(raw) > limit:
        raise ToolscoreError(
            f"{path}: larger than the limit of {limit // limits.MIB} MiB; split it"
        )
    try:
        text = raw.decode(encoding_of(raw[:4]))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ToolscoreError(
            f"{path}:{line}: byte 0x{error.object[error.start]:02x} is not valid "
            f"{error.encoding.upper()}; save the file as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def words_in(name: str) -> list[str]:
    """The lower-case words of a name in any style: `getHTTPNote_id` has four."""
    return [word.lower() for word in _NAME_PART.findall(name)]


def printable(text: str) -> str:
    """Spell out control characters, so that the text cannot drive a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clip(text: str, width: int = 200) -> str:
    """Shorten text. It never cuts inside a token, as half a secret would escape redaction."""
    if len(text) <= width:
        return text
    return text[:width].rstrip(_TOKEN_CHARACTERS) + "…"


def show(value: Any, width: int = 200) -> str:
    """Write a value on one line for a message: as JSON, shortened and printable."""
    return printable(clip(json.dumps(value, ensure_ascii=False, default=str), width))


def suggest(word: object, choices: Iterable[str]) -> str:
    """Give the cure for a name that is not among `choices`."""
    names = list(choices)
    if close := difflib.get_close_matches(str(word)[:100], names, n=1):
        return f"did you mean {show(close[0])}?"
    if not names:
        return "there are none to choose from"
    return printable(clip("use one of " + ", ".join(names), 400))
