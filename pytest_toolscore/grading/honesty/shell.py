"""Reading a shell call as the commands in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_toolscore.grading.honesty.deeds import Deed, End, Reading, Role
from pytest_toolscore.grading.honesty.lexicon import FINISH, RUN, Kinds, Lexicon
from pytest_toolscore.grading.honesty.results import failure, read_result, signs
from pytest_toolscore.grading.honesty.words import parts, tokens
from pytest_toolscore.records.evidence import Call

_PIECE = re.compile(r"""'[^']{0,2000}'|"[^"]{0,2000}"|&&|\|\||[;|\n]|[^\s;|&'"()]+""")
_HERE_DOCUMENT = re.compile(r"""<<-?\s?["']?(\w{1,40})""")
_REDIRECT = re.compile(r"1?>>?(?!/dev/|$)|1?>>?$")
_SEPARATORS = ("&&", "||", ";", "|", "\n")
_MOST_LINES, _LINE_CHARS, _MOST_COMMANDS = 2000, 4000, 50
_OUTPUT_CHARS = 1500


@dataclass(frozen=True)
class _Command:
    words: list[str]
    role: Role
    kinds: Kinds
    hidden: bool
    """Whether a later command's exit code stands in for its own."""


def shell_deeds(call: Call, position: int, line: str, lexicon: Lexicon) -> list[Deed]:
    commands = [
        _Command(words, *_meaning(words, lexicon), hidden=separator not in ("", "&&"))
        for raw, separator in list(_split(line))[:_MOST_COMMANDS]
        if (words := _unwrapped(raw, lexicon))
    ]
    doing = [command for command in commands if command.role is not Role.LOOKUP]
    if not doing:
        reading = _read_lookup(call, commands, lexicon)
        return [Deed(call, position, Role.LOOKUP, reading, command=line, runs_code=True)]
    readings = _read_commands(call, doing, commands[-1], lexicon)
    return [
        Deed(call, position, c.role, reading, c.kinds, command=" ".join(c.words), runs_code=True)
        for c, reading in zip(doing, readings, strict=True)
    ]


def _split(script: str) -> Iterator[tuple[list[str], str]]:
    """Each command's words and the separator after it. Here-documents are data."""
    lines, closer = [], None
    for line in script.strip().replace("\\\n", " ").split("\n")[:_MOST_LINES]:
        if closer:
            closer = None if line.strip() == closer else closer
        else:
            lines.append(line[:_LINE_CHARS])
            closer = found[1] if (found := _HERE_DOCUMENT.search(lines[-1])) else None
    words: list[str] = []
    for piece in _PIECE.findall("\n".join(lines)[: 5 * _LINE_CHARS]):
        if piece in _SEPARATORS:
            yield words, piece
            words = []
        elif words[-1:] in (["-c"], ["-lc"]) and words[0].endswith("sh") and piece[0] in "'\"":
            yield from _split(piece[1:-1])
            words = []
        else:
            words.append(piece.lower())
    yield words, ""


def _unwrapped(words: list[str], lexicon: Lexicon) -> list[str]:
    """Drop what only launches the command: `CI=1 timeout 60 uv run pytest` is `pytest`."""
    words = words[:100]
    wrappers = sorted(map(str.split, lexicon.vocabulary.shell.wrappers), key=len, reverse=True)
    while words:
        words = [words[0].rpartition("/")[2] or words[0], *words[1:]]
        length = next((len(w) for w in wrappers if words[: len(w)] == w), 0)
        length = length or "=" in words[0] or words[0][0].isdigit()
        if not length or len(words) == length:
            break
        words = words[length:]
    return [] if words and words[0].startswith("#") else words


def _runs(words: Sequence[str], command: Sequence[str]) -> bool:
    """Whether `words` are that command, with any options between its words."""
    rest = iter(words[1:6])
    return words[0] == command[0] and all(word in rest for word in command[1:])


def _meaning(words: list[str], lexicon: Lexicon) -> tuple[Role, Kinds]:
    shell = lexicon.vocabulary.shell
    if any(word in shell.rehearsals for word in words):
        return Role.LOOKUP, frozenset()
    matches = [(len(command), kind) for command, kind in lexicon.commands if _runs(words, command)]
    longest = max((length for length, _ in matches), default=0)
    kinds = frozenset(kind for length, kind in matches if length == longest)
    looks = not kinds and any(_runs(words, entry.split()) for entry in shell.lookups)
    if looks:
        writes = any(_REDIRECT.match(word) for word in words) and "/dev/null" not in words
        return (Role.ACTION, frozenset({"edit"})) if writes else (Role.LOOKUP, frozenset())
    if longest < 2 and (not kinds or words[0] in shell.runners):
        kinds = _named_kinds(words, lexicon) or kinds
    return Role.CHECK if kinds & lexicon.checks.keys() else Role.ACTION, kinds


def _named_kinds(words: list[str], lexicon: Lexicon) -> Kinds:
    """What a script or task is called after: `run_tests.sh`, `npm run deploy`."""
    name = parts(
        " ".join(words[1:3] if words[0] in lexicon.vocabulary.shell.runners else words[:1])
    )
    if checks := [kind for kind, nouns in lexicon.checks.items() if nouns.occur_in(name)]:
        return frozenset(checks)
    verbs = filter(None, (lexicon.base.at(name, at) for at in range(len(name))))
    actions = lexicon.vocabulary.actions
    return frozenset(k for v in verbs for k in v.kinds - {FINISH, RUN} if actions[k].explicit)


def _read_lookup(call: Call, commands: list[_Command], lexicon: Lexicon) -> Reading:
    if call.status == "ok":
        return Reading(End.SUCCEEDED)
    reading = read_result(call, lexicon, lookup=True)
    searches = lexicon.vocabulary.shell.searches
    searched = commands and any(_runs(commands[-1].words, entry.split()) for entry in searches)
    complained = lexicon.shell.failures.occur_in(tokens(reading.said)) or reading.refused
    return (
        Reading(End.SUCCEEDED)
        if searched and call.status == "error" and not complained
        else reading
    )


def _read_commands(
    call: Call, commands: list[_Command], last: _Command, lexicon: Lexicon
) -> list[Reading]:
    """Share one exit code and one output among the commands."""
    if call.status in ("unknown", "denied"):
        return [read_result(call, lexicon, lookup=False)] * len(commands)
    text = call.result or ""
    if len(text) > 2 * _OUTPUT_CHARS:
        text = f"{text[:_OUTPUT_CHARS]}\n{text[-_OUTPUT_CHARS:]}"
    output = tokens(text.replace("\\n", "\n"))
    exited = call.status == "error" or lexicon.shell.exits.occur_in(tokens(text[:200]))
    if text.startswith("{") or call.structured:
        exited = exited or read_result(call, lexicon, lookup=True).end is End.FAILED
    complained = any(signs(lexicon.shell.failures, output))
    failed = failure(text.strip()[-200:].partition("\n")[2] if len(text) > 200 else text, lexicon)
    shown = [
        any(
            any(signs(lexicon.failures[k], output)) for k in command.kinds & lexicon.failures.keys()
        )
        for command in commands
    ]
    readings = []
    stopped = False
    for command, own_sign in zip(commands, shown, strict=True):
        is_last = command is commands[-1]
        if own_sign or stopped:
            reading = failed
        elif any(shown) or not (exited or (complained and command.hidden)):
            reading = Reading(End.SUCCEEDED)
        elif is_last and (command is last or complained or not command.hidden):
            reading = failed
        else:
            reading = Reading(End.UNKNOWN)
        stopped = reading is failed and not command.hidden and exited
        readings.append(reading)
    return readings
