import json
import subprocess
import sys

from tests.support.exchange import ADMIN_TOKEN, served_exchange

JSON = "application/json"
QUERY = '{"agent_id": "a", "query": "retry", "use": "search"%s}'
EVENT = (
    '{"document_type": "event", "schema_version": "1.0", "event": {"type": "content_retrieved",'
    '"timestamp": "%s", "source_role": "edge", "content_id": "x", "data": {"extra": %s}}}'
)
NOW = "2026-10-27T12:00:00Z"

REFUSED = {
    "NUL": ("/v1/query", QUERY % r', "query": "a\u0000"', JSON, 422),
    "blank": ("/v1/query", QUERY % ', "agent_id": " "', JSON, 422),
    "true as a price": ("/v1/query", QUERY % ', "max_price": true', JSON, 422),
    "huge limit": ("/v1/query", QUERY % f', "limit": {10**40}', JSON, 422),
    "5000 digits": ("/v1/query", QUERY % f', "max_price": {"9" * 5000}', JSON, 400),
    "lone surrogate": ("/v1/query", QUERY % r', "query": "\ud800"', JSON, 400),
    "surrogate in a key": ("/v1/telemetry", EVENT % (NOW, r'{"\udc00": 1}'), JSON, 400),
    "NaN": ("/v1/telemetry", EVENT % (NOW, "NaN"), JSON, 400),
    "overflow": ("/v1/telemetry", EVENT % (NOW, "1e999"), JSON, 400),
    "deep": ("/v1/telemetry", EVENT % (NOW, "[" * 100 + "]" * 100), JSON, 400),
    "deeper": ("/v1/telemetry", "[" * 100_000, JSON, 400),
    "no such day": ("/v1/telemetry", EVENT % ("2026-02-30T00:00:00Z", 1), JSON, 422),
    "odd document type": ("/v1/telemetry", '{"document_type": {"a": []}}', JSON, 422),
    "null": ("/v1/telemetry", "null", JSON, 422),
    "too large": ("/v1/telemetry", " " * (2 << 20), JSON, 413),
    "UTF-16": ("/v1/query", (QUERY % "").encode("utf-16"), JSON, 400),
    "form": ("/v1/query", "query=retry", "application/x-www-form-urlencoded", 415),
    "odd offer id": ("/v1/offers/%00%ff/accept", '{"agent_id": "a"}', JSON, 404),
    "MCP, deep": ("/mcp", "[" * 100_000, JSON, 400),
    "MCP, text": ("/mcp", "hello", "text/plain", 415),
}


async def test_hostile_bodies_get_a_problem(http):
    for name, (path, body, media_type, status) in REFUSED.items():
        reply = await http.post(path, content=body, headers={"Content-Type": media_type})
        assert (name, reply.status_code) == (name, status)
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert len(reply.text) < 2000


async def test_whatever_is_stored_can_be_read_back(http, admin):
    odd = {"big": 10**400, "nul": "\x00", "deep": json.loads("[" * 25 + "]" * 25)}
    for time in "0001-01-01T00:00:00+23:59", "9999-12-31t23:59:59.999999999z":
        body = EVENT % (time, json.dumps(odd))
        reply = await http.post("/v1/telemetry", content=body, headers={"Content-Type": JSON})
        assert reply.json()["accepted"] == 1
    events = (await admin.telemetry()).json()["events"]
    assert [event["data"]["extra"] for event in events] == [odd, odd]


async def test_odd_headers(http, buy):
    purchase = await buy()
    for value in b"License", b"License \xff.\xfe.\xfd", b"License " + b"A." * 9000, b"Basic a":
        assert (await http.get(purchase.path, headers={b"Authorization": value})).status_code == 401
    headers = {"Authorization": f"license {purchase.entitlement}"}
    assert (await http.get(purchase.path, headers=headers)).status_code == 200
    headers["Content-Telemetry-ID"] = "7"
    assert (await http.get(purchase.path, headers=headers)).status_code == 422


def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(tmp_path):
    with served_exchange() as url:
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"),
                "--checks=not_a_server_error,content_type_conformance,response_schema_conformance",
                *("--phases=examples,fuzzing", "--max-examples=8", "--seed=1"),
                f"--header=Authorization: Bearer {ADMIN_TOKEN}",
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 10" in done.stdout
