"""BM25 ranking, scaled so that one floor suits every query."""

import math
from collections import Counter
from collections.abc import Mapping

import bm25s
import snowballstemmer


class Ranker:
    """Ranks texts by relevance to a query.

    Relevance is the BM25 score over the score of a text saturated with every word of the query.
    A word that no text holds counts as the rarest, so a query that is mostly about something
    else scores low, however well its remainder matches.
    """

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._ids = list(texts)
        documents = self._words(list(texts.values()))
        self._holding = Counter(word for words in documents for word in set(words))
        self._index = bm25s.BM25(method="lucene")
        self._index.index(documents, show_progress=False)

    def rank(self, query: str) -> list[tuple[str, float]]:
        """List the id and relevance of each text that shares a word with the query, best first."""
        [words] = self._words([query])
        known = [word for word in words if word in self._holding]
        if not known:
            return []
        ceiling = sum(map(self._weight, words))
        scores = zip(self._ids, self._index.get_scores(known).tolist(), strict=True)
        hits = [(text_id, score / ceiling) for text_id, score in scores if score > 0]
        return sorted(hits, key=lambda hit: -hit[1])

    def _weight(self, word: str) -> float:
        holding = self._holding[word]
        return math.log(1 + (len(self._ids) - holding + 0.5) / (holding + 0.5))

    def _words(self, texts: list[str]) -> list[list[str]]:
        stemmer = snowballstemmer.stemmer("english")  # It keeps state, so threads cannot share one.
        words: list[list[str]] = bm25s.tokenize(
            texts, stopwords="en_plus", stemmer=stemmer, return_ids=False, show_progress=False
        )
        return words
