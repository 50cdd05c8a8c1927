"""Choosing the articles to offer for a query. Price can rule one out, but never moves one up."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from harness.exchange.catalogue import Article
from harness.exchange.messages import Query, Reason
from harness.exchange.periods import Period, split_period
from harness.exchange.ranking import Ranker

FLOOR = 0.15
BAND = 0.25


class Match(NamedTuple):
    article: Article
    relevance: float


@dataclass(frozen=True)
class Found:
    matches: list[Match]
    period: Period | None
    reason: Reason | None = None
    message: str | None = None


class Search:
    def __init__(self, articles: Mapping[str, Article]) -> None:
        self._articles = articles
        self._ranker = Ranker(
            {a.id: f"{a.title} {a.body} {a.publisher.beat}" for a in articles.values()}
        )

    def find(self, query: Query, now: datetime) -> Found:
        topic, period = split_period(query.query, now)
        ranked = [
            Match(self._articles[content_id], round(relevance, 4))
            for content_id, relevance in self._ranker.rank(topic)
            if relevance >= FLOOR
        ]
        timely = [m for m in ranked if period is None or m.article.published_at in period]
        if not timely:
            message = (
                "Nothing relevant was published in that period. Ask without it for older content."
                if ranked
                else "Nothing in the catalogue is relevant enough. Try other words."
            )
            return Found([], period, "below_floor", message)

        licensed = [m for m in timely if query.use in m.article.publisher.rate_card.prices]
        if not licensed:
            uses = sorted({use for m in timely for use in m.article.publisher.rate_card.prices})
            message = f"The relevant content is licensed for {', '.join(uses)}, not {query.use}."
            return Found([], period, "use_not_licensed", message)

        prices = {m.article.id: m.article.price(query.use, now) for m in licensed}
        cap = query.max_price
        affordable = [m for m in licensed if cap is None or prices[m.article.id] <= cap]
        if not affordable:
            message = f"The cheapest relevant content costs {min(prices.values())} micro-dollars."
            return Found([], period, "over_max_price", message)

        close = [m for m in affordable if affordable[0].relevance - m.relevance <= BAND]
        return Found(close[: query.limit], period)
