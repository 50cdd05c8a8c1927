"""Our telemetry, coming and going, against the official SPUR schemas and conformance files."""

import copy
import json
from datetime import timedelta

import pytest

from tests.support.outside import shared

SCHEMAS = {
    "session": "telemetry-session.json",
    "event": "telemetry-event.json",
    "event_batch": "telemetry-event-batch.json",
}
PRIVACY_RULE = 4


def read(name):
    return json.loads(shared(f"spur/{name}").read_text())


@pytest.fixture(scope="module")
def fits_the_schema():
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry, Resource

    schemas = {kind: read(name) for kind, name in SCHEMAS.items()}
    registry = Registry().with_resources(
        (schema["$id"], Resource.from_contents(schema)) for schema in schemas.values()
    )
    formats = Validator.FORMAT_CHECKER
    assert {"date-time", "uri"} <= set(formats.checkers), "install jsonschema[format-nongpl]"
    validators = {
        kind: Validator(schema, registry=registry, format_checker=formats)
        for kind, schema in schemas.items()
    }
    return lambda document: validators[document.get("document_type", "session")].is_valid(document)


async def test_the_conformance_files(client, admin):
    index = read("index.json")
    assert len(index) == 42
    for name, verdict in index.items():
        document = read(name)
        reply = await client.report(document)
        if verdict["expect"] == "valid" or verdict.get("rules") == [PRIVACY_RULE]:
            events = document.get("events", [document["event"]] if "event" in document else [])
            # The files' licences are not from this exchange.
            foreign = sum("license_ref" in event for event in events)
            assert reply.status_code == 202, name
            assert reply.json()["rejected"] == foreign, name
            assert reply.json()["accepted"] == len(events) - foreign, name
            assert (await client.report(document)).json()["accepted"] == 0, name
        else:
            assert reply.status_code == 422, name
    stored = (await admin.telemetry()).text
    assert "coffee grinder" not in stored
    assert read("valid/event-standalone-terms-ref.json")["event"]["terms_ref"] in stored


def mutations(document):
    """Copies of a document, each with one value removed or replaced."""

    def places(value, path=()):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield (*path, key)
                yield from places(value[key], (*path, key))

    for *parents, key in places(document):
        for other in ..., None, "", -1:
            holder = changed = copy.deepcopy(document)
            for parent in parents:
                holder = holder[parent]
            if other is ...:
                del holder[key]
            else:
                holder[key] = other
            if key != "document_type":
                yield changed


@pytest.mark.parametrize(
    "name", ["event-batch-agent", "event-batch-edge", "event-standalone-child-session"]
)
def test_our_models_agree_with_the_schemas_on_damaged_documents(name, fits_the_schema):
    from pydantic import TypeAdapter, ValidationError

    from harness.exchange.spur import Document
    from harness.exchange.spur_rules import violations

    adapter = TypeAdapter(Document)
    for document in mutations(read(f"valid/{name}.json")):
        try:
            kept = adapter.validate_python(document)
        except ValidationError:
            assert not fits_the_schema(document), document
        else:
            assert kept == document
            assert fits_the_schema(document) or any(violations(document)), document


@pytest.mark.parametrize("use", ["ai-input", "ai-index", "ai-train", "search"])
async def test_our_batches_fit_the_schema(use, shopper, buy, fits_the_schema):
    await buy("grid battery storage", use)
    report = await shopper.report_usage()
    assert fits_the_schema(report.document)
    assert len(report.events) == report.count("accepted") == (3 if use == "ai-input" else 1)


@pytest.mark.parametrize(
    ("allowed", "kind", "chars"), [(20, "direct_quote", 20), (0, "reference", None)]
)
async def test_a_quote_stays_within_the_licence(allowed, kind, chars, shopper, buy):
    purchase = await buy()
    purchase.offer = purchase.offer.model_copy(update={"max_excerpt_chars": allowed})
    data = shopper.session.citation(purchase)["data"]
    assert (data["citation_type"], data.get("excerpt_chars")) == (kind, chars)


async def test_a_licence_must_cover_the_content_and_the_time(client, shopper, buy):
    purchase = await buy()
    changes = [
        {},
        {"content_id": "jet-lag"},
        {"content_id": None, "content_url": "http://x/v1/content/jet-lag"},
        {"timestamp": (purchase.issued_at - timedelta(days=1)).isoformat()},
        {"timestamp": (purchase.issued_at + timedelta(days=1)).isoformat()},
    ]
    events = [shopper.session.grounding(purchase) | change for change in changes]
    receipt = (await client.report(shopper.session.batch(events))).json()
    assert receipt["accepted"] == 1
    assert [rejection["index"] for rejection in receipt["rejections"]] == [1, 2, 3, 4]


async def test_both_sides_of_a_fetch_are_one_retrieval(shopper, admin, buy):
    purchase = await buy()
    await shopper.report_usage()
    again = await shopper.report_usage()

    view = (await admin.publisher("stackfield")).json()
    retrieved = [event for event in view["events"] if event["type"] == "content_retrieved"]
    assert [event["content_telemetry_id"] for event in retrieved] == [purchase.telemetry_id] * 2
    assert (view["retrievals"], again.count("duplicates")) == (1, 1)


@pytest.mark.parametrize(("version", "status"), [("1.7", 202), ("2.0", 422), (1.0, 422)])
async def test_later_minor_versions_are_accepted(client, version, status):
    document = read("valid/event-batch-edge.json") | {"schema_version": version}
    assert (await client.report(document)).status_code == status


async def test_a_ctx_token_belongs_to_one_presentation(client):
    document = read("valid/session-engagement-types.json")
    for event in document["events"]:
        if event["type"] == "content_engaged":
            event["ctx_token"] = "ct_" + "a" * 16
    assert "another presentation" in (await client.report(document)).json()["detail"]
