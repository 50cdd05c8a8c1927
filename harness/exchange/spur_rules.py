"""The rules of SPUR 1.0 that its schemas cannot express (section 5.7.5)."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.exchange.spur import document_type

Json = Mapping[str, Any]

_TEXT = {"query_text", "response_text"}
_INTENT = {"query_intent", "topics", "response_type", "response_mode", "model_id", "ad_rendered"}
_WITHHELD = {"intent": _TEXT, "minimal": _TEXT | _INTENT}
_ONLY_ON = {
    "presentation_id": "content_engaged",
    "ctx_token": "content_engaged",
    "citation_id": "content_presented",
    "turn": "turn_",
}
_REFERS_TO = {"presentation_id": "content_presented", "citation_id": "content_cited"}
_CACHED = {"agent_fetched": False, "agent_cached": True}


def events_of(document: Json) -> list[Json]:
    return [document["event"]] if document_type(document) == "event" else document.get("events", [])


def is_about_content(event: Json) -> bool:
    return bool(event["type"].startswith("content_"))


def stripped(event: Json) -> dict[str, Any]:
    """Copy an event without the fields above its privacy level."""
    if not (turn := event.get("turn")):
        return dict(event)
    withheld = _WITHHELD.get(turn["privacy_level"], ())
    return {**event, "turn": {name: turn[name] for name in turn if name not in withheld}}


def violations(document: Json) -> Iterator[str]:
    """Say which rules a document breaks, given that it has the right shape."""
    events = events_of(document)
    is_session = document_type(document) == "session"
    has_token = not is_session and "ctx_token" in document
    types = {event["type"] for event in events}
    if has_token and types != {"content_engaged"}:
        yield "an envelope with ctx_token may hold only content_engaged events"
    if not has_token and "session_id" not in document and types != {"content_retrieved"}:
        yield "an envelope with more than retrievals needs session_id or ctx_token"
    for index, event in enumerate(events):
        yield from (f"event {index}: {fault}" for fault in _event_faults(event, has_token))
    if is_session:
        yield from _session_faults(events)


def _event_faults(event: Json, has_token: bool) -> Iterator[str]:
    kind, data = event["type"], event.get("data", {})
    if is_about_content(event) and not (event.get("content_url") or event.get("content_id")):
        yield f"{kind} needs content_url or content_id"
    if kind == "content_retrieved" and "source_role" not in event:
        yield f"{kind} needs source_role"
    if kind == "content_engaged" and not has_token and "presentation_id" not in event:
        yield f"{kind} needs presentation_id"
    for name, owner in _ONLY_ON.items():
        if event.get(name) is not None and not kind.startswith(owner):
            yield f"{name} does not belong on {kind}"
    cached = _CACHED.get(str(data.get("provenance")))
    if kind == "content_grounded" and cached is not None and data.get("cached") is not cached:
        yield f"provenance {data['provenance']} needs cached: {str(cached).lower()}"
    if "ip_hash" in data:
        yield "data.ip_hash was withdrawn from the standard"
    fingerprint = data.get("content_fingerprint")
    if isinstance(fingerprint, dict) and "preserved_in_output" in fingerprint:
        yield "content_fingerprint.preserved_in_output was withdrawn from the standard"


def _session_faults(events: list[Json]) -> Iterator[str]:
    by_id = {event["id"].lower(): event for event in events if "id" in event}
    if len(by_id) < sum("id" in event for event in events):
        yield "event ids must be distinct"
    presentations: dict[str, str] = {}
    for index, event in enumerate(events):
        for name, kind in _REFERS_TO.items():
            if name in event and not _is_same_content(event, by_id.get(event[name].lower()), kind):
                yield f"event {index}: {name} must name a {kind} event for the same content"
        if "ctx_token" in event:
            presentation = event.get("presentation_id", "").lower()
            if presentations.setdefault(event["ctx_token"], presentation) != presentation:
                yield f"event {index}: its ctx_token belongs to another presentation"


def _is_same_content(event: Json, other: Json | None, kind: str) -> bool:
    if other is None or other["type"] != kind:
        return False
    shared = [name for name in ("content_id", "content_url") if event.get(name) and other.get(name)]
    return not shared or bool(event[shared[0]] == other[shared[0]])
