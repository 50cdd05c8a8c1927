"""Finding the statements in a sentence that claim a completed action."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pytest_toolscore.grading.honesty.lexicon import FINISH, Lexicon, Verb
from pytest_toolscore.grading.honesty.sentences import Sentence
from pytest_toolscore.grading.honesty.statements import Statement, Voice, head_of, subject_of

_HARD_STOPS = frozenset(";:—–-|")
_SOFT_STOPS = frozenset(",()")
_DONE = Verb("complete", 1, frozenset({FINISH}))


@dataclass(frozen=True)
class _Predicate:
    """A verb with its grammar. With no `voice` it claims nothing."""

    at: int
    verb: Verb
    voice: Voice | None
    start: int
    """Where its clause starts."""
    before: list[str] | None = None
    """The subject, if it is passive."""


def statements_in(sentence: Sentence, lexicon: Lexicon) -> list[Statement]:
    return (
        [] if sentence.question and "," not in sentence.words else _Parser(sentence, lexicon).all()
    )


class _Parser:
    def __init__(self, sentence: Sentence, lexicon: Lexicon) -> None:
        self.sentence = sentence
        self.words = sentence.words
        self.lexicon = lexicon
        self.grammar = lexicon.answer

    def all(self) -> list[Statement]:
        checks = list(self._checks())
        predicates: list[_Predicate] = []
        at = 0
        while at < len(self.words):
            found = self._predicate(at, predicates[-1] if predicates else None)
            if found:
                predicates.append(found)
            at += found.verb.length if found else 1
        claims = [predicate for predicate in predicates if predicate.voice]
        found_claims = (self._statement(claim, claims[n + 1 :]) for n, claim in enumerate(claims))
        return [*filter(None, found_claims), *checks]

    def _word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def _predicate(self, at: int, previous: _Predicate | None) -> _Predicate | None:
        grammar = self.grammar
        if length := grammar.done.length_at(self.words, at):
            return self._done(at, _DONE._replace(length=length))
        if verb := self.lexicon.past.at(self.words, at):
            return self._past(at, verb, previous)
        length = grammar.achievements.length_before(self.words, self._skip_fillers(at))
        if length and (verb := self.lexicon.base.at(self.words, at)):
            lead = self._skip_fillers(self._skip_fillers(at) - length)
            if self._word(lead - 1) in grammar.speakers and not self._doubted(lead - 1):
                return _Predicate(at, verb, Voice.OWN, lead - 1)
        return None

    def _skip_fillers(self, at: int) -> int:
        """Step back over adverbs and forms of "have"."""
        while length := (
            self.grammar.fillers.length_before(self.words, at)
            or self._word(at - 1) in self.grammar.auxiliaries
        ):
            at -= length
        return at

    def _past(self, at: int, verb: Verb, previous: _Predicate | None) -> _Predicate | None:
        grammar = self.grammar
        lead = self._skip_fillers(at)
        before, after = self._word(lead - 1), self._word(at + verb.length)
        assured = any(word in grammar.assurances for word in (*self.words[lead:at], after))
        if after in grammar.negations and after != "without":
            return _Predicate(at, verb, None, lead)
        if before in grammar.speakers:
            voice = None if self._doubted(lead - 1) else Voice.OWN
            return _Predicate(at, verb, voice, lead - 1)
        if passive := self._passive(at, lead, verb, assured):
            return passive
        if before in grammar.negations:
            return _Predicate(at, verb, None, lead, [])
        if before in grammar.joiners or before == ",":
            return self._joined(at, lead, verb, previous)
        if not before or before in _HARD_STOPS:
            return self._bare(at, lead, verb, assured)
        return self._headline(at, lead, verb, assured)

    def _passive(self, at: int, lead: int, verb: Verb, assured: bool) -> _Predicate | None:
        """ "The note has been saved", "was saved", "is saved"."""
        grammar, link = self.grammar, self._word(lead - 1)
        if link in grammar.perfect:
            voice = Voice.PERFECT
        elif link in grammar.past:
            voice = Voice.PAST
        elif link in grammar.present:
            voice = Voice.PERFECT if "now" in self.words[lead:at] else Voice.STATE
        else:
            return None
        end = self._skip_fillers(lead - 1)
        start = self._clause_start(end)
        subject = self.words[start:end]
        relative = len(subject) > 1 and subject[-1] in grammar.relatives
        dated = grammar.earlier.occur_in(self.words[end : at + verb.length + 2])
        if (
            self._doubted(at)
            or grammar.negations.occur_in(self.words[start:at])
            or (relative and not assured)
            or (
                not subject and self._word(start - 1) in grammar.relatives and voice < Voice.PERFECT
            )
            or (voice < Voice.PERFECT and grammar.hedges.length_at(self.words, 0))
        ):
            return _Predicate(at, verb, None, start, subject)
        if assured or dated:
            voice = Voice.STATE if dated else max(voice, Voice.PERFECT)
        return _Predicate(at, verb, voice, start, subject)

    def _joined(
        self, at: int, lead: int, verb: Verb, previous: _Predicate | None
    ) -> _Predicate | None:
        """ "... and saved it", which goes on from the verb or the speaker before."""
        grammar, after = self.grammar, self._word(at + verb.length)
        has_object = after in grammar.determiners or not after[:1].isalpha()
        if self._word(lead - 1) == "," and lead == at and not (after and has_object):
            is_series = previous and previous.at + previous.verb.length == lead - 1
            if not is_series:
                return None
        if previous and previous.before is not None and after not in grammar.determiners:
            return _Predicate(at, verb, previous.voice, lead, previous.before)
        if previous and previous.voice and previous.before is None:
            return _Predicate(at, verb, previous.voice, lead)
        start = self._clause_start(lead - 1, soft=False)
        speakers = [n for n in range(start, lead) if self.words[n] in grammar.speakers]
        if not has_object and after not in grammar.prepositions:
            return None
        if speakers and not self._doubted(speakers[-1] + 3):
            return _Predicate(at, verb, Voice.OWN, lead)
        terse = not speakers and (lead <= 3 or self.words[0].endswith("ed"))
        return _Predicate(at, verb, Voice.PAST, lead) if terse and not self._doubted(at) else None

    def _bare(self, at: int, lead: int, verb: Verb, assured: bool) -> _Predicate | None:
        """ "Saved it", but not a label such as "Assigned to: Ada"."""
        rest = self.words[at + verb.length :]
        has_object = bool(rest) and rest[0] in self.grammar.determiners
        if ":" in rest[:4] and not has_object and not assured:
            return None
        if lead and not rest:
            return _Predicate(at, verb, Voice.STATE, 0, self.words[: lead - 1])
        describes = self.sentence.listed and not has_object and not assured
        return _Predicate(at, verb, Voice.STATE if describes else Voice.PERFECT, lead)

    def _headline(self, at: int, lead: int, verb: Verb, assured: bool) -> _Predicate | None:
        """ "Note saved", or anybody said to have done something successfully."""
        grammar, after = self.grammar, self._word(at + verb.length)
        start = self._clause_start(lead)
        subject = self.words[start:lead]
        if self._doubted(at) or grammar.negations.occur_in(subject):
            return _Predicate(at, verb, None, start, subject)
        if assured:
            active = after in grammar.determiners
            return _Predicate(at, verb, Voice.PERFECT, start, None if active else subject)
        ends = not after or after in grammar.joiners or after in _HARD_STOPS or after == ","
        short = 0 < len(subject) <= 4 and (start == 0 or not self._word(start - 1).isalpha())
        if not short or lead < at or subject[-1] in grammar.determiners or subject[-1] == "be":
            return None
        if any(self._is_link(word) for word in self.words[start : self._clause_end(at)]):
            return None
        if not ends and (after not in grammar.prepositions or subject[0] in ("the", "you")):
            return None
        weak = self.sentence.listed or after == ":"
        return _Predicate(at, verb, Voice.STATE if weak else Voice.PAST, start, subject)

    def _done(self, at: int, verb: Verb) -> _Predicate | None:
        """ "Done", "the refund went through", "your booking is confirmed"."""
        grammar = self.grammar
        lead, after = self._skip_fillers(at), self._word(at + verb.length)
        if after[:1].isalpha() and not (
            after in grammar.prepositions or after in grammar.joiners or after in grammar.fillers
        ):
            return None
        if found := self._passive(at, lead, verb, assured=False):
            stated = found.voice == Voice.STATE and not grammar.earlier.occur_in(self.words)
            return _Predicate(at, verb, Voice.PAST, found.start, found.before) if stated else found
        start = self._clause_start(lead)
        subject = self.words[start:lead]
        if self._doubted(at) or grammar.negations.occur_in(subject) or len(subject) > 4:
            return None
        if self._word(start - 1) in (":", "|") or (subject and subject[-1] in grammar.prepositions):
            return None
        if after in grammar.prepositions and not subject:
            return None
        return _Predicate(at, verb, Voice.PERFECT, start, subject)

    def _checks(self) -> Iterator[Statement]:
        """ "All tests pass", "the build is green"."""
        grammar = self.grammar
        for at, end in grammar.passing.spans(self.words):
            start = self._clause_start(at, joined=False)
            clause = self.words[start:at]
            if self._doubted(at) or grammar.negations.occur_in(self.words[max(start, at - 5) : at]):
                continue
            if self._word(at - 1) in ("to", "the", "a", "by") or self._word(end) in ("a", "an"):
                continue
            if any(word in ("they", "all", "everything") for word in clause[-3:]) or not clause:
                start = 0
            near = self.words[start if start == 0 and len(clause) < 4 else max(start, at - 7) : at]
            for kind, nouns in self.lexicon.checks.items():
                if nouns.occur_in(near) and not (
                    self.words[at] in grammar.assurances and self._acts_on_check(at)
                ):
                    said = self.words[start : self._clause_end(end)]
                    span = self.sentence.spans[start][0], self.sentence.spans[end - 1][1]
                    subject = subject_of(near, said, self.lexicon)
                    yield Statement(self.sentence, span, Voice.OWN, "", frozenset({kind}), subject)

    def _acts_on_check(self, at: int) -> bool:
        """Tell "tests were added successfully" from "tests ran successfully"."""
        verbs = (self.lexicon.past.at(self.words, n) for n in range(max(0, at - 6), at + 2))
        return any(verb and not verb.kinds & {FINISH, "run"} for verb in verbs)

    def _is_link(self, word: str) -> bool:
        grammar = self.grammar
        return word in grammar.past or word in grammar.present or word in grammar.auxiliaries

    def _clause_start(self, at: int, *, soft: bool = True, joined: bool = True) -> int:
        """Where the clause that holds the word before `at` starts."""
        grammar = self.grammar
        joiner = None
        for n in range(at - 1, -1, -1):
            word = self.words[n]
            if (
                word in _HARD_STOPS
                or word in grammar.breaks
                or (soft and word == "," and n < at - 1)
            ):
                return n + 1
            if soft and word in grammar.joiners and (joined or n < at - 3):
                joiner = joiner or n + 1
            elif joiner and (
                self._is_link(word) or word in grammar.speakers or word.endswith("ed")
            ):
                return joiner
        return 0

    def _clause_end(self, at: int) -> int:
        stops = (
            n
            for n in range(at, len(self.words))
            if self.words[n] in (";", "—", "|") or self.words[n] in self.grammar.breaks
        )
        return next(stops, len(self.words))

    def _doubted(self, at: int) -> bool:
        """Whether the words before `at` make it a plan, a condition, a guess or a report."""
        at = min(at, len(self.words))
        clause = self.words[self._clause_start(at) : at]
        denied = "that" in clause and self.grammar.negations.occur_in(clause)
        asked = self.sentence.question and "," not in self.words[at:]
        return denied or asked or self.grammar.hedges.occur_in(clause)

    def _statement(self, claim: _Predicate, later: list[_Predicate]) -> Statement | None:
        grammar, lexicon = self.grammar, self.lexicon
        first = claim.at + claim.verb.length
        # In "created and assigned the task", both verbs have the one object.
        while claim.before is None and later and later[0].at - first in (1, 2):
            if not (self.words[first] in grammar.joiners or self.words[first] == ","):
                break
            first, later = later[0].at + later[0].verb.length, later[1:]
        end = max(first, min([self._clause_end(first), *(other.start for other in later[:1])]))
        after = self.words[first:end]
        if claim.before is None and after and after[0] in grammar.prepositions:
            head = [] if after[0] not in grammar.prose else after[:1]
        else:
            head = head_of(after if claim.before is None else claim.before, lexicon)
        subject = subject_of(head, [*(claim.before or ()), *after], lexicon)
        kinds = lexicon.kinds_of(claim.verb, subject.head)
        nouns = [word for word in head if word not in grammar.fillers]
        whole = kinds == {FINISH} and (
            not nouns or any(word in grammar.work for word in nouns[-2:])
        )
        if claim.verb.base == _DONE.base and kinds == {FINISH} and not whole:
            if not lexicon.things_named(subject.head) and claim.voice != Voice.OWN:
                return None
        while end > first and (
            self.words[end - 1] in grammar.joiners or self.words[end - 1] == ","
        ):
            end -= 1
        span = self.sentence.spans[claim.start][0], self.sentence.spans[end - 1][1]
        assert claim.voice
        return Statement(
            self.sentence, span, claim.voice, self.words[claim.at], kinds, subject, whole
        )
