from collections import Counter

import pytest

from harness.books import events_in, strings_in
from harness.client import body_of
from harness.shopping import count_of

pytestmark = pytest.mark.contract("publisher view")

publishers = pytest.mark.persona(role="publisher")


@pytest.fixture
def reading(journey):
    reading = journey.kept["reading"]
    if not reading.view.is_success:
        pytest.skip(f"the publisher's view could not be read: {reading.view.status_code}")
    return reading


@pytest.fixture
def sales(reading, some):
    """This run's purchases from the publisher."""
    bought = (purchase for shopper in reading.market for purchase in shopper.purchases)
    return some((p for p in bought if p.offer.publisher_id == reading.publisher_id), "sales")


@pytest.fixture
def credits(sales, ledger, some):
    """The ledger's entries for the account that this publisher's sales were credited to."""
    sale, *_ = some((sale for sale in map(ledger.sale, sales) if len(sale) > 1), "ledger credits")
    return ledger.of(sale[1]["account"])


def figure(reading, name):
    """A figure of the publisher's view, before and after the ledger was read."""
    views = body_of(reading.view), body_of(reading.later_view)
    before, after = (count_of(view.get(name)) for view in views)
    if before is None or after is None:
        pytest.skip(f"the publisher's view gives no figure named {name}")
    return before, after


@pytest.mark.persona("adversary")
def test_the_ledger_balances(ledger, some):
    some(ledger.entries, "ledger entries")
    assert list(ledger.unbalanced().values()) == []


@pytest.mark.persona("adversary")
def test_the_ledger_holds_each_purchase_once(all_purchases, ledger):
    for purchase in all_purchases:
        accounts = Counter(entry["account"] for entry in ledger.sale(purchase))
        assert len(accounts) >= 2, f"the {purchase} is not in the ledger"
        assert set(accounts.values()) == {1}, f"the {purchase} is in the ledger more than once"


@publishers
def test_a_publisher_has_a_view(journey):
    reading = journey.kept["reading"]
    if not reading.ledger.is_success:
        pytest.skip(f"the admin routes are closed to us: {reading.ledger.status_code}")
    assert reading.view.status_code == 200


@publishers
def test_revenue_equals_ledger_credits(reading, credits):
    before, after = figure(reading, "revenue")
    assert before <= abs(sum(entry["amount"] for entry in credits)) <= after


@publishers
def test_sales_agree_with_the_ledger(reading, credits):
    before, after = figure(reading, "sales")
    assert before <= len({entry["jti"] for entry in credits}) <= after


@publishers
def test_a_publisher_sees_its_own_events(reading, sales, some):
    if (events := events_in(reading.view)) is None:
        pytest.skip("the publisher's view has no list named events")
    seen, licences = strings_in(events), {sale.jti for sale in sales}
    reports = [r for one in reading.market for r in one.reports if r.count("accepted")]
    own = some((e for r in reports for e in r.events if e["license_ref"] in licences), "events")
    # Ids are the surest sign, but an exchange need not show them, and may merge retrievals.
    shows_ids = any(event["id"] in seen for event in own)
    for event in own:
        assert {event["type"], event["content_id"]} <= seen, "an event is missing"
        if shows_ids and event["type"] != "content_retrieved":
            assert event["id"] in seen, f"a {event['type']} event is missing"


@publishers
def test_a_publisher_sees_nobody_elses_events(reading, some):
    bought = [purchase for shopper in reading.market for purchase in shopper.purchases]
    rivals = some(
        (p for p in bought if p.offer.publisher_id != reading.publisher_id), "rival sales"
    )
    seen = strings_in(body_of(reading.view))
    assert [p for p in rivals if {p.jti, p.offer.content_id, p.telemetry_id} & seen] == []
