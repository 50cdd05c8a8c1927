"""The requests and replies of the API. Their descriptions are its documentation."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from harness.exchange.catalogue import RateCard, Use

Reason = Literal["below_floor", "over_max_price", "use_not_licensed"]

_NOT_BLANK = r"^[^\x00]*[^\s\x00][^\x00]*$"
AgentId = Annotated[
    str, Field(max_length=256, pattern=_NOT_BLANK, description="The buyer, by a name it chose.")
]
Money = Annotated[int, Field(description="Micro-dollars.")]


class Query(BaseModel, strict=True):
    """What an agent is looking for."""

    agent_id: AgentId
    query: str = Field(
        max_length=2000,
        pattern=_NOT_BLANK,
        description='Search words. They may name a period, such as "this month" or "latest".',
        examples=["retry with exponential backoff", "latest inflation report"],
    )
    use: Use = Field(description="What the content will be used for.")
    max_price: int | None = Field(
        default=None, ge=0, description="The most that one offer may cost, in micro-dollars."
    )
    limit: int = Field(default=5, ge=1, le=100, description="The most offers to return.")


class Freshness(BaseModel):
    """How old the content is."""

    published_at: datetime
    age_days: int


class Licence(BaseModel):
    """What the buyer may do with the content."""

    uses: list[Use]
    citation_required: bool
    max_excerpt_chars: int


class Offer(BaseModel):
    """A price for one article, held for one agent until it expires."""

    offer_id: str
    content_id: str
    publisher_id: str
    title: str
    relevance: float = Field(ge=0, le=1)
    price: Money
    freshness: Freshness
    licence: Licence
    expires_at: datetime


class Recency(BaseModel):
    """The period that the query named."""

    start: datetime = Field(serialization_alias="from")
    to: datetime


class Answer(BaseModel):
    """Offers in falling relevance, or why there are none."""

    query_id: str
    result: Literal["offers", "no_match"]
    offers: list[Offer]
    floor: float = Field(description="No offer is less relevant than this.")
    band: float = Field(description="No offer is further than this below the top one.")
    recency: Recency | None = None
    reason: Reason | None = None
    message: str | None = None


class Acceptance(BaseModel, strict=True):
    """Who accepts: the agent that the offer was made to."""

    agent_id: AgentId


class Purchase(BaseModel):
    """The right to fetch an article."""

    entitlement: str = Field(description="A compact JWS. Its `jti` is the SPUR `license_ref`.")
    price: Money
    content_url: str = Field(description="The path of the content.")


class Content(BaseModel):
    """An article."""

    content_id: str
    title: str
    body: str
    sha256: str = Field(description="The hex digest of the body in UTF-8.")


class Rejection(BaseModel):
    """Why one event was not counted."""

    index: int
    detail: str


class Receipt(BaseModel):
    """What became of the events of a telemetry document."""

    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    rejections: list[Rejection] = []


class Entry(BaseModel):
    """One line of the ledger. A debit is negative."""

    jti: str
    account: str
    amount: Money


class PublisherSummary(BaseModel):
    """A publisher's prices and trade."""

    publisher_id: str
    name: str
    rate_card: RateCard
    offers_shown: int
    sales: int
    revenue: Money
    retrievals: int = Field(description="Reports that share a Content-Telemetry-ID count once.")


class PublisherView(PublisherSummary):
    """A publisher's prices and trade, with the events about its own content."""

    events: list[dict[str, Any]]
