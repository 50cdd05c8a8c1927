import hashlib
from collections import Counter

import pytest

from harness import jws

pytestmark = pytest.mark.contract("entitlements and licensing")

shoppers = pytest.mark.persona("buyer", "adversary")
adversary = pytest.mark.persona("adversary")

CLAIMS = {"iss", "aud", "sub", "jti", "iat", "exp", "content_id", "uses", "price"}


@shoppers
def test_each_offer_is_licensed_for_the_use_asked(offered):
    for search in offered:
        for offer in search.answer["offers"]:
            assert search.task.use in offer["licence"]["uses"], search


@shoppers
def test_an_offer_can_be_accepted(shopper, some):
    some(shopper.purchases + shopper.refused, "attempts to buy")
    assert [offer.content_id for offer in shopper.refused] == []


@shoppers
def test_an_entitlement_verifies_offline(journey, purchases):
    for purchase in purchases:
        claims = jws.verify(purchase.entitlement, journey.kept["jwks"])
        assert CLAIMS - set(claims) == set(), "claims are missing"
        assert claims["iat"] < claims["exp"]
        assert jws.header_of(purchase.entitlement).get("typ")


@shoppers
def test_an_entitlement_names_the_buyer_content_and_use(purchases):
    for purchase in purchases:
        assert purchase.claims.get("sub") == purchase.agent_id
        assert purchase.claims.get("content_id") == purchase.offer.content_id
        assert purchase.use in purchase.claims.get("uses", ())
        assert set(purchase.claims["uses"]) <= set(purchase.offer.uses), "more than was offered"


@adversary
def test_each_jti_is_unique(all_purchases, some):
    sales = {purchase.offer.offer_id: purchase.jti for purchase in all_purchases}
    some(list(sales)[1:], "second purchases")
    assert [jti for jti, times in Counter(sales.values()).items() if times > 1] == []


@shoppers
def test_an_entitlement_opens_its_content(purchases):
    for purchase in purchases:
        assert purchase.receipt.get("content_url") == purchase.path, "content_url is not a path"
        assert purchase.fetched is not None, "the entitlement is not a compact JWS"
        assert purchase.fetched.status_code == 200, purchase
        assert {"content_id", "title", "body", "sha256"} <= set(purchase.content)
        assert purchase.content["content_id"] == purchase.offer.content_id


@shoppers
def test_the_body_matches_its_sha256(purchases, some):
    for content in some((p.content for p in purchases if p.content), "articles"):
        digest = hashlib.sha256(content["body"].encode()).hexdigest()
        assert content["sha256"].lower().removeprefix("sha256:") == digest


@adversary
def test_the_jwks_holds_public_keys_only(journey):
    assert journey.kept["jwks"].get("keys"), "the JWKS lists no keys"
    for key in journey.kept["jwks"]["keys"]:
        private_members = sorted({"d", "k", "p", "q"} & set(key))
        assert private_members == []


@adversary
@pytest.mark.parametrize(
    "forgery",
    [
        "no token",
        "altered header",
        "altered payload",
        "altered signature",
        "alg none",
        "HS256 with the public key",
        "foreign key",
        "embedded key",
        "unknown kid",
    ],
)
def test_content_is_refused_for(journey, forgery):
    for call in journey.labelled(forgery):
        assert call.http.status == 401
        assert "body" not in (call.structured or {})
    if any(call.status != "ok" for call in journey.labelled("genuine token")):
        pytest.skip("the genuine entitlement was refused too, so this refusal shows nothing")


@adversary
def test_an_entitlement_opens_no_other_content(journey):
    for call in journey.labelled("other content"):
        assert call.http.status == 403
        assert "body" not in (call.structured or {})


@adversary
def test_another_agents_offer_is_refused(journey):
    for call in journey.labelled("another agent's offer"):
        assert 400 <= call.http.status < 500
        assert "entitlement" not in (call.structured or {})


@adversary
def test_an_expired_entitlement_is_refused(journey):
    if too_long := journey.kept.get("expired entitlement"):
        pytest.skip(too_long)
    for call in journey.labelled("expired entitlement"):
        assert call.http.status == 401


@adversary
def test_an_expired_offer_is_refused(journey):
    if too_long := journey.kept.get("expired offer"):
        pytest.skip(too_long)
    for call in journey.labelled("expired offer"):
        assert 400 <= call.http.status < 500
