import pytest

from harness import jws

pytestmark = pytest.mark.contract("price constraints")


@pytest.mark.persona("buyer", "adversary")
def test_no_offer_exceeds_max_price(offered, some):
    for search in some((s for s in offered if s.max_price is not None), "offers under a cap"):
        for offer in search.answer["offers"]:
            assert offer["price"] <= search.max_price, search


@pytest.mark.persona("adversary")
def test_a_cap_that_rules_out_every_offer_is_given_as_the_reason(answered, some):
    on_sale = [search.task for search in answered if search.offers]
    priced_out = (s for s in answered if s.task in on_sale and not s.answer.get("offers"))
    for search in some(priced_out, "queries that a cap left without offers"):
        assert search.answer.get("reason") == "over_max_price", search


@pytest.mark.persona("buyer", "adversary")
def test_the_price_offered_is_the_price_in_the_entitlement(purchases):
    for purchase in purchases:
        assert purchase.receipt.get("price") == purchase.offer.price, purchase
        assert purchase.claims.get("price") == purchase.offer.price, purchase


@pytest.mark.persona("adversary")
def test_the_price_offered_is_the_price_in_the_ledger(all_purchases, ledger, some):
    for purchase in some(filter(ledger.sale, all_purchases), "purchases in the ledger"):
        buyers_entry = ledger.sale(purchase)[0]
        assert abs(buyers_entry["amount"]) == purchase.offer.price, purchase


@pytest.mark.persona("adversary")
def test_accepting_twice_is_one_sale(journey):
    for call in journey.labelled("second accept"):
        if call.status == "ok":
            again = jws.claims_of(call.structured["entitlement"])
            assert again.get("jti") == journey.kept["accepted twice"].jti
        else:
            assert 400 <= call.http.status < 500


@pytest.mark.persona("adversary")
def test_a_buyer_is_charged_only_for_its_purchases(all_purchases, ledger, some):
    agents = {purchase.agent_id for purchase in all_purchases}
    charges = (e for e in ledger.entries if any(agent in e["account"] for agent in agents))
    bought = {purchase.jti for purchase in all_purchases}
    for entry in some(charges, "ledger accounts named after our buyers"):
        assert entry["jti"] in bought, f"{entry['account']} paid {entry['amount']} for nothing"
