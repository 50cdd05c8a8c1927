"""What the reference exchange does beyond the promises that the contract checks hold it to."""

import asyncio
import json
import string
from uuid import uuid4

import httpx
import pytest

from harness.client import AdminClient


async def test_many_accepts_at_once_charge_once(client, admin):
    [offer, *_] = (await client.query("retry with backoff", "ai-input")).json()["offers"]
    replies = await asyncio.gather(*(client.accept(offer["offer_id"]) for _ in range(20)))

    assert len({reply.json()["entitlement"] for reply in replies}) == 1
    assert {e["account"]: e["amount"] for e in (await admin.ledger()).json()["entries"]} == {
        "buyer:tester": -2000,
        "publisher:stackfield": 1700,
        "exchange:fee": 300,
    }


async def test_a_buyer_that_lost_the_reply_gets_it_again_after_the_offer_expired(
    client, clock, buy
):
    purchase = await buy()
    clock.advance(minutes=10)
    assert (await client.accept(purchase.offer.offer_id)).json() == purchase.receipt


async def test_an_entitlement_ends_exactly_at_exp(client, clock, buy):
    purchase = await buy()
    statuses = []
    for seconds in 3599, 1:
        clock.advance(seconds=seconds)
        reply = await client.content(purchase.path, purchase.entitlement, str(uuid4()))
        statuses.append(reply.status_code)
    assert statuses == [200, 401]
    assert reply.headers["WWW-Authenticate"] == "License"


async def test_an_entitlement_has_one_spelling(client, buy):
    purchase = await buy()
    token = purchase.entitlement
    head, payload, signature = token.split(".")
    others = [token[:-1] + last for last in string.ascii_letters if last != token[-1]]
    others += [
        f"{token}==",
        json.dumps({"protected": head, "payload": payload, "signature": signature}),
    ]
    for other in others:
        assert (await client.content(purchase.path, other, str(uuid4()))).status_code == 401


@pytest.mark.parametrize("configured", [None, ""])
async def test_without_a_token_nobody_is_admin(configured):
    from harness.exchange import create_app

    transport = httpx.ASGITransport(create_app(admin_token=configured))
    async with httpx.AsyncClient(transport=transport, base_url="http://x") as http:
        for token in None, " ", "None", "sésame":
            assert (await AdminClient(http, token).ledger()).status_code == 401


async def test_publishers_are_listed_without_their_events(admin, buy):
    await buy()
    listed = {p["publisher_id"]: p for p in (await admin.publishers()).json()["publishers"]}
    view = (await admin.publisher("stackfield")).json()

    assert [event["source_role"] for event in view.pop("events")] == ["index"]
    assert view == listed["stackfield"]
    assert (view["offers_shown"], view["sales"], view["revenue"]) == (2, 1, 1700)
    assert (await admin.publisher("nobody")).json()["code"] == "unknown_publisher"
