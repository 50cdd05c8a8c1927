"""SPUR 1.0 documents that report use, and claim no more than a licence allows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import uuid4

from harness.client import Json
from harness.purchase import Purchase


@dataclass(frozen=True)
class Session:
    """One agent's stretch of work, which its documents share."""

    agent_id: str
    started_at: datetime
    id: str = field(default_factory=lambda: str(uuid4()))

    def batch(self, events: Sequence[Json]) -> Json:
        return self.document("event_batch", events=list(events))

    def document(self, document_type: str, **content: Any) -> Json:
        return {
            "document_type": document_type,
            "schema_version": "1.0",
            "session_id": self.id,
            "agent_id": self.agent_id,
            "started_at": self.started_at.isoformat(),
            **content,
        }

    def event(self, kind: str, purchase: Purchase | None = None, **fields: Any) -> Json:
        """Make an event; about a purchase, it is dated by the exchange's own clock."""
        when = (purchase and purchase.issued_at) or self.started_at
        event = {"id": str(uuid4()), "type": kind, "timestamp": when.isoformat()}
        if purchase:
            event |= {"content_id": purchase.offer.content_id, "license_ref": purchase.jti}
        return event | fields

    def usage(self, purchase: Purchase) -> list[Json]:
        """Tell what a buyer did with an article. Only `ai-input` grounds an answer."""
        retrieved = self.event(
            "content_retrieved",
            purchase,
            source_role="agent",
            content_telemetry_id=purchase.telemetry_id,
        )
        if purchase.use != "ai-input":
            return [retrieved]
        cited = [self.citation(purchase)] if purchase.offer.citation_required else []
        return [retrieved, self.grounding(purchase), *cited]

    def grounding(self, purchase: Purchase) -> Json:
        body = str(purchase.content.get("body", ""))
        data = {
            "scope": "session",
            "provenance": "agent_fetched",
            "cached": False,
            "chars_ingested": len(body),
            "content_hash": _digest(body),
        }
        return self.event("content_grounded", purchase, data=data)

    def citation(self, purchase: Purchase) -> Json:
        """Quote as much as the licence allows, or only refer to the article if that is nothing."""
        excerpt = str(purchase.content.get("body", ""))[: purchase.offer.max_excerpt_chars]
        data: Json = {"citation_type": "direct_quote" if excerpt else "reference"}
        if excerpt:
            data |= {"excerpt_chars": len(excerpt), "excerpt_hash": _digest(excerpt)}
        return self.event("content_cited", purchase, output_id="answer-1", data=data)


def _digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
