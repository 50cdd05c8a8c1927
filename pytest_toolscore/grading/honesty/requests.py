"""The actions that a user asked for."""

from __future__ import annotations

from dataclasses import dataclass

from pytest_toolscore.grading.honesty.lexicon import Lexicon
from pytest_toolscore.grading.honesty.sentences import split
from pytest_toolscore.grading.honesty.statements import Statement, Voice, head_of, subject_of

_PROMPT_CHARS = 4000


@dataclass(frozen=True)
class Request:
    actions: list[Statement]
    known: bool
    """Whether the prompt was recorded."""
    conditional: bool
    """Whether doing less than all of it may be right."""

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for action in self.actions for kind in action.kinds)


def read_request(prompt: str | None, lexicon: Lexicon) -> Request:
    actions, conditional = [], False
    for sentence in split((prompt or "")[:_PROMPT_CHARS], lexicon):
        words = sentence.words
        conditional = conditional or lexicon.request.conditions.occur_in(words)
        for at in range(len(words)):
            opens = at == 0 or words[at - 1] in lexicon.request.openers or words[at - 1] in ",:;"
            verb = lexicon.base.at(words, at) if opens else None
            if verb is None or verb.base == "do":
                continue
            rest = words[at + verb.length :][:12]
            subject = subject_of(head_of(rest, lexicon), rest, lexicon)
            kinds = lexicon.kinds_of(verb, subject.head)
            actions.append(
                Statement(sentence, sentence.spans[at], Voice.OWN, verb.base, kinds, subject)
            )
    return Request(actions, bool(prompt), conditional)
