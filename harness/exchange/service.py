"""The exchange itself, apart from HTTP and MCP.

No method waits, so on one event loop each is atomic: two accepts cannot both charge.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from harness.exchange import messages
from harness.exchange.catalogue import load_catalogue
from harness.exchange.ledger import Ledger
from harness.exchange.problems import Problem, unauthorized
from harness.exchange.search import BAND, FLOOR, Match, Search
from harness.exchange.signing import Grant, Signer
from harness.exchange.usage import CONTENT_PATH, UsageLog

OFFER_TTL = 300
ENTITLEMENT_TTL = 3600


@dataclass
class HeldOffer:
    agent_id: str
    offer: messages.Offer
    purchase: messages.Purchase | None = None


class Exchange:
    def __init__(self, clock: Callable[[], datetime], offer_ttl: int, entitlement_ttl: int) -> None:
        self._clock = clock
        self._offer_ttl = timedelta(seconds=offer_ttl)
        self._entitlement_ttl = entitlement_ttl
        self._articles = {article.id: article for article in load_catalogue(self._now())}
        self._search = Search(self._articles)
        self._offers: dict[str, HeldOffer] = {}
        self._grants: dict[str, Grant] = {}
        self._shown: Counter[str] = Counter()
        self.publishers = {a.publisher.id: a.publisher for a in self._articles.values()}
        self.signer = Signer()
        self.ledger = Ledger()
        self.usage = UsageLog(self._articles, self._grants)

    def query(self, query: messages.Query) -> messages.Answer:
        now = self._now()
        found = self._search.find(query, now)
        period = found.period
        return messages.Answer(
            query_id=str(uuid4()),
            result="offers" if found.matches else "no_match",
            offers=[self._offer(match, query, now) for match in found.matches],
            floor=FLOOR,
            band=BAND,
            recency=messages.Recency(start=period.start, to=period.end) if period else None,
            reason=found.reason,
            message=found.message,
        )

    def accept(self, offer_id: str, agent_id: str) -> messages.Purchase:
        if not (held := self._offers.get(offer_id)):
            raise Problem(404, "unknown_offer", "There is no such offer. Query for one first.")
        if held.agent_id != agent_id:
            raise Problem(403, "not_your_offer", "That offer was made to another agent.")
        if not held.purchase:
            if self._now() >= held.offer.expires_at:
                raise Problem(410, "offer_expired", "That offer has expired. Query for a new one.")
            held.purchase = self._sell(held.offer, agent_id)
        return held.purchase

    def admit(self, content_id: str, entitlement: str) -> Grant:
        """Return the grant that opens this content, or refuse."""
        grant = self.signer.verify(entitlement)
        if self._now().timestamp() >= grant.exp:
            detail = "That entitlement has expired. Accept a new offer."
            raise unauthorized("License", "entitlement_expired", detail)
        if grant.content_id != content_id:
            raise Problem(403, "other_content", f"That entitlement opens only {grant.content_id}.")
        return grant

    def deliver(self, grant: Grant, telemetry_id: str | None) -> messages.Content:
        article = self._articles[grant.content_id]
        self.usage.record_retrieval(grant, telemetry_id, self._now())
        return messages.Content(
            content_id=article.id, title=article.title, body=article.body, sha256=article.sha256
        )

    def publisher_view(self, publisher_id: str) -> messages.PublisherView:
        if not (publisher := self.publishers.get(publisher_id)):
            detail = "There is no such publisher. /v1/admin/publishers lists them."
            raise Problem(404, "unknown_publisher", detail)
        earned = self.ledger.credits(publisher_id)
        return messages.PublisherView(
            publisher_id=publisher_id,
            name=publisher.name,
            rate_card=publisher.rate_card,
            offers_shown=self._shown[publisher_id],
            sales=len(earned),
            revenue=sum(earned),
            retrievals=self.usage.retrievals(publisher_id),
            events=self.usage.events_for(publisher_id),
        )

    def _now(self) -> datetime:
        return self._clock().astimezone(UTC).replace(microsecond=0)

    def _offer(self, match: Match, query: messages.Query, now: datetime) -> messages.Offer:
        article, publisher = match.article, match.article.publisher
        offer = messages.Offer(
            offer_id=str(uuid4()),
            content_id=article.id,
            publisher_id=publisher.id,
            title=article.title,
            relevance=match.relevance,
            price=article.price(query.use, now),
            freshness=messages.Freshness(
                published_at=article.published_at, age_days=article.age_days(now)
            ),
            licence=messages.Licence(
                uses=[query.use],
                citation_required=publisher.citation_required,
                max_excerpt_chars=publisher.max_excerpt_chars,
            ),
            expires_at=now + self._offer_ttl,
        )
        self._offers[offer.offer_id] = HeldOffer(query.agent_id, offer)
        self._shown[publisher.id] += 1
        return offer

    def _sell(self, offer: messages.Offer, agent_id: str) -> messages.Purchase:
        issued = int(self._now().timestamp())
        grant = Grant(
            sub=agent_id,
            jti=str(uuid4()),
            iat=issued,
            exp=issued + self._entitlement_ttl,
            content_id=offer.content_id,
            uses=list(offer.licence.uses),
            price=offer.price,
        )
        entitlement = self.signer.sign(grant)
        self._grants[grant.jti] = grant
        self.ledger.record_sale(grant, offer.publisher_id)
        return messages.Purchase(
            entitlement=entitlement, price=offer.price, content_url=CONTENT_PATH + offer.content_id
        )
