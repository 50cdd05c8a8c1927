import pytest

from harness.offers import moment

pytestmark = pytest.mark.contract("API ergonomics")


@pytest.mark.persona("adversary")
def test_the_exchange_reports_its_health(journey):
    [call] = journey.calls_to("GET /healthz")
    assert call.http.status == 200


@pytest.mark.persona("adversary")
def test_the_api_describes_itself(journey):
    [call] = journey.calls_to("GET /openapi.json")
    assert call.http.status == 200
    assert {"openapi", "paths"} <= set(call.structured or ())


@pytest.mark.persona("buyer", "adversary")
def test_an_offer_is_complete(offered):
    for search in offered:
        for offer in search.answer["offers"]:
            for name in "offer_id", "content_id", "publisher_id", "title":
                assert offer.get(name), f"an offer has no {name}"
            assert type(offer.get("price")) is int, "money is an integer of micro-dollars"
            assert offer["price"] >= 0
            assert moment(offer.get("expires_at")), "times are RFC 3339"
            assert {"uses", "citation_required", "max_excerpt_chars"} <= set(offer["licence"])
