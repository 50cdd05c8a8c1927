"""The shapes of SPUR Content Telemetry 1.0 documents (github.com/SPUR-Coalition/telemetry).

They are typed dictionaries because the standard tells an absent field from a null one, and
because what we do not know must be kept as it came.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, with_config
from typing_extensions import TypedDict


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text.upper())


def _real_date(text: str) -> str:
    moment(text)
    return text


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


_TIME = r"^\d{4}-\d\d-\d\d[Tt]([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:[0-5]\d)$"
_URI = r"^[A-Za-z][A-Za-z0-9+.-]*:([A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*$"

Time = Annotated[str, Field(pattern=_TIME), AfterValidator(_real_date)]
Uri = Annotated[str, Field(pattern=_URI)]
Uuid = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$")]
Hash = Annotated[str, Field(pattern=r"^sha256:[a-f0-9]{64}$")]
ContextToken = Annotated[str, Field(pattern=r"^ct_[A-Za-z0-9_-]{16,240}$")]
Name = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_whole)]


@with_config(strict=True, extra="allow")
class _Open(TypedDict):
    pass


class Turn(_Open, total=False):
    privacy_level: Required[Literal["full", "summary", "intent", "minimal"]]
    query_text: str | None
    response_text: str | None
    query_intent: str | None
    response_type: str | None
    response_mode: str | None
    topics: list[str]
    content_urls_retrieved: list[Uri]
    content_urls_cited: list[Uri]
    query_tokens: Count | None
    response_tokens: Count | None
    model_id: str | None
    ad_rendered: bool | None


class Retrieval(_Open, total=False):
    media_type: str
    content_depth: str
    user_agent: str
    purpose: str
    bot_name: str
    verified: bool
    cache_status: str
    response_status: Annotated[int, Field(ge=100, le=599), BeforeValidator(_whole)]
    response_bytes: Count
    ja4: str
    asn: Annotated[int, BeforeValidator(_whole)]
    asn_org: str
    country: Annotated[str, Field(pattern=r"^[A-Z]{2}$")]


class Fingerprint(_Open):
    scheme: Name
    detected: bool
    value: NotRequired[Name]


class Grounding(_Open, total=False):
    scope: Required[Literal["session", "turn"]]
    cached: bool
    provenance: Literal["agent_fetched", "agent_cached", "third_party_sourced"]
    chars_ingested: Count
    tokens_ingested: Count
    content_version: str
    content_last_modified: Time
    content_hash: Hash
    media_type: str
    content_fingerprint: Fingerprint


class Citation(_Open, total=False):
    citation_type: Required[
        Literal["direct_quote", "paraphrase", "reference", "contradiction", "unclassified"]
    ]
    media_type: str
    excerpt_tokens: Count
    excerpt_chars: Count
    excerpt_hash: Hash
    position: Literal["primary", "supporting", "mentioned", "unclassified"]
    content_hash: Hash
    url_verified: bool


class Presentation(_Open):
    presentation_kind: Literal["content", "source_reference"]
    presentation_type: str
    media_type: NotRequired[str]


class Engagement(_Open, total=False):
    engagement_type: str


class _Event(_Open, total=False):
    timestamp: Required[Time]
    turn_id: str | None
    output_element_id: Name
    citation_id: Uuid
    presentation_id: Uuid
    ctx_token: ContextToken
    source_role: Literal["origin", "edge", "index", "agent"]
    content_telemetry_id: Uuid | None
    content_url: Uri | None
    content_id: str | None
    license_ref: str | None
    terms_ref: str | None
    turn: Turn | None


class _PlainEvent(_Event, total=False):
    id: Uuid
    output_id: Name


class _OutputEvent(_Event):
    id: Uuid
    output_id: Name


class Retrieved(_PlainEvent):
    type: Literal["content_retrieved"]
    data: NotRequired[Retrieval]


class Grounded(_PlainEvent):
    type: Literal["content_grounded"]
    data: Grounding


class Cited(_OutputEvent):
    type: Literal["content_cited"]
    data: Citation


class Presented(_OutputEvent):
    type: Literal["content_presented"]
    data: Presentation


class Engaged(_PlainEvent):
    type: Literal["content_engaged"]
    data: NotRequired[Engagement]


class TurnEvent(_PlainEvent):
    type: Literal["turn_started", "turn_completed"]
    data: NotRequired[dict[str, Any]]


Event = Annotated[
    Retrieved | Grounded | Cited | Presented | Engaged | TurnEvent, Discriminator("type")
]


class Identifier(_Open):
    scheme: str
    value: str


class AccessContext(_Open, total=False):
    identifiers: list[Identifier]


class SessionData(_Open, total=False):
    access_context: AccessContext


class _Document(_Open, total=False):
    schema_version: Required[Annotated[str, Field(pattern=r"^1\.[0-9]+$")]]
    parent_session_id: Uuid
    agent_id: str | None
    manifest_ref: Uri | None


class _Envelope(_Document, total=False):
    session_id: Uuid
    started_at: Time
    ctx_token: ContextToken


class EventBatch(_Envelope):
    document_type: Literal["event_batch"]
    events: Annotated[list[Event], Field(min_length=1)]


class SingleEvent(_Envelope):
    document_type: Literal["event"]
    event: Event


class Session(_Document, total=False):
    document_type: Literal["session"]
    session_id: Required[Uuid]
    started_at: Required[Time]
    ended_at: Time | None
    conformance_level: Literal["retrieval", "grounding", "citation"]
    content_scope: str | None
    data: SessionData | None
    events: list[Event]


def document_type(document: Any) -> str:
    return str(document.get("document_type", "session")) if isinstance(document, dict) else ""


Document = Annotated[
    Annotated[EventBatch, Tag("event_batch")]
    | Annotated[SingleEvent, Tag("event")]
    | Annotated[Session, Tag("session")],
    Discriminator(document_type),
]

EXAMPLE = {
    "document_type": "event_batch",
    "schema_version": "1.0",
    "session_id": "3f0c9a52-7d1e-4b86-9c47-2e5a8d6b1f30",
    "agent_id": "my-agent",
    "started_at": "2026-10-27T12:00:00Z",
    "events": [
        {
            "type": "content_grounded",
            "timestamp": "2026-10-27T12:00:05Z",
            "content_id": "retry-backoff",
            "license_ref": "the jti of the entitlement",
            "data": {"scope": "session"},
        }
    ],
}
