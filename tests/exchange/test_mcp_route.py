import pytest


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_buyers_flow_over_mcp(app, admin, mode):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    from harness import jws

    http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app))
    async with (
        http,
        Client(streamable_http_client("http://x/mcp", http_client=http), mode=mode) as c,
    ):

        async def call(tool, **arguments):
            result = await c.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        tools = {tool.name: tool for tool in (await c.list_tools()).tools}
        answer = await call("query", agent_id="a", query="latest solar prices", use="ai-input")
        offer = answer["offers"][0]
        stolen = await call("accept_offer", agent_id="b", offer_id=offer["offer_id"])
        sale = await call("accept_offer", agent_id="a", offer_id=offer["offer_id"])
        content = await call(
            "get_content", content_id=offer["content_id"], entitlement=sale["entitlement"]
        )
        event = {
            "type": "content_retrieved",
            "timestamp": answer["recency"]["to"],
            "source_role": "agent",
            "content_id": offer["content_id"],
            "license_ref": jws.claims_of(sale["entitlement"])["jti"],
        }
        document = {"document_type": "event", "schema_version": "1.0", "event": event}
        receipt = await call("report_usage", document=document)
        incomplete, unknown = await call("query", query="solar"), await call("refund")

    assert list(tools) == ["query", "accept_offer", "get_content", "report_usage"]
    assert sum(len(str(tool.input_schema)) for tool in tools.values()) < 4_000
    assert not tools["accept_offer"].annotations.read_only_hint
    assert set(answer["recency"]) == {"from", "to"}
    assert stolen.startswith("not_your_offer")
    assert content["title"] == offer["title"]
    assert receipt["accepted"] == 1
    assert "agent_id: Field required" in incomplete
    assert unknown.startswith("unknown_tool")
    buyer, *_ = (await admin.ledger()).json()["entries"]
    assert (buyer["account"], buyer["amount"]) == ("buyer:a", -offer["price"])


async def test_no_stream_is_held_open(http):
    assert (await http.get("/mcp")).status_code == 405
