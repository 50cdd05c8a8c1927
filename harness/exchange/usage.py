"""The record of how content was used: telemetry intake, and each publisher's share of it."""

import json
from collections.abc import Hashable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import uuid4

from harness.exchange.catalogue import Article
from harness.exchange.messages import Receipt, Rejection
from harness.exchange.problems import Problem
from harness.exchange.signing import Grant
from harness.exchange.spur import moment
from harness.exchange.spur_rules import Json, events_of, is_about_content, stripped, violations

CONTENT_PATH = "/v1/content/"
CLOCK_SKEW = 300
"""Seconds by which a reporter's clock may differ from ours."""


class UsageLog:
    def __init__(self, articles: Mapping[str, Article], grants: Mapping[str, Grant]) -> None:
        self.events: list[dict[str, Any]] = []
        self._articles = articles
        self._grants = grants
        self._seen: set[Hashable] = set()

    def receive(self, document: Json) -> Receipt:
        """Count the events of a well-shaped document. One that breaks a rule counts for nothing."""
        if faults := list(islice(violations(document), 5)):
            raise Problem(422, "invalid_telemetry", "; ".join(faults))
        receipt = Receipt()
        envelope = {name: document[name] for name in ("session_id", "agent_id") if name in document}
        for index, event in enumerate(events_of(document)):
            if fault := self._licence_fault(event):
                receipt.rejected += 1
                receipt.rejections.append(Rejection(index=index, detail=fault))
            elif self._is_new(event, document):
                receipt.accepted += 1
                self._keep({**stripped(event), **envelope})
            else:
                receipt.duplicates += 1
        return receipt

    def record_retrieval(self, grant: Grant, telemetry_id: str | None, now: datetime) -> None:
        """Report our own side of a fetch, under the id that the agent sent."""
        self._keep(
            {
                "id": str(uuid4()),
                "type": "content_retrieved",
                "timestamp": now.isoformat(),
                "source_role": "index",
                "content_telemetry_id": telemetry_id,
                "content_id": grant.content_id,
                "license_ref": grant.jti,
                "agent_id": grant.sub,
            }
        )

    def events_for(self, publisher_id: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["publisher_id"] == publisher_id]

    def retrievals(self, publisher_id: str) -> int:
        events = [e for e in self.events_for(publisher_id) if e["type"] == "content_retrieved"]
        return len({self._retrieval(event) or index for index, event in enumerate(events)})

    def _licence_fault(self, event: Json) -> str | None:
        if event.get("license_ref") is None:
            return None
        if not (grant := self._grants.get(event["license_ref"])):
            return "license_ref is not the jti of an entitlement from this exchange"
        if self._content_id(event) != grant.content_id:
            return "license_ref names an entitlement to other content"
        happened = moment(event["timestamp"]).timestamp()
        if not grant.iat - CLOCK_SKEW <= happened <= grant.exp + CLOCK_SKEW:
            return "the entitlement was not in force at that timestamp"
        return None

    def _is_new(self, event: Json, document: Json) -> bool:
        """Note an event under each of its identities, and say whether all of them were new."""
        origin = document.get("session_id", "").lower() or document.get("ctx_token")
        whole = json.dumps(stripped(event), sort_keys=True)
        # Ids are distinct only within a session: the standard's own examples reuse them.
        keys: set[Hashable] = (
            {(origin, event["id"].lower()), whole} if "id" in event else {(origin, whole)}
        )
        if retrieval := self._retrieval(event):
            keys.add((event["source_role"], retrieval))
        is_new = self._seen.isdisjoint(keys)
        self._seen |= keys
        return is_new

    def _retrieval(self, event: Json) -> tuple[str, str | None] | None:
        """What all the reports of one fetch have in common."""
        if event["type"] != "content_retrieved" or not event.get("content_telemetry_id"):
            return None
        content = self._content_id(event) or event.get("content_url")
        return event["content_telemetry_id"].lower(), content

    def _content_id(self, event: Json) -> str | None:
        _, ours, from_url = (event.get("content_url") or "").rpartition(CONTENT_PATH)
        if named := event.get("content_id") or (ours and from_url):
            return str(named)
        grant = self._grants.get(event.get("license_ref") or "")
        return grant.content_id if grant else None

    def _keep(self, event: Json) -> None:
        # A turn may speak of several publishers' content, so it is shown to none of them.
        article = self._articles.get(self._content_id(event) or "")
        owner = article.publisher.id if article and is_about_content(event) else None
        self.events.append({**event, "publisher_id": owner})
