"""What the checks look at. Where there is nothing, a check is unknown and not a pass."""

import pytest

from harness.books import Ledger, events_in
from harness.client import body_of


@pytest.fixture
def some():
    """`some(things, "offers")` lists the things, or skips the check if there are none."""

    def listed(things, what):
        __tracebackhide__ = True
        return list(things or ()) or pytest.skip(f"there were no {what} to look at")

    return listed


@pytest.fixture
def shopper(journey):
    return journey.kept["shopper"]


@pytest.fixture
def answered(shopper, some):
    """The persona's searches that got an answer."""
    return some((search for search in shopper.searches if search.answer), "answers")


@pytest.fixture
def offered(answered, some):
    """The persona's searches that got offers."""
    return some((search for search in answered if search.answer.get("offers")), "offers")


@pytest.fixture
def purchases(shopper, some):
    return some(shopper.purchases, "purchases")


@pytest.fixture
def all_answered(journeys):
    """The answered searches of all the personas that a check picks."""
    return [s for journey in journeys for s in journey.kept["shopper"].searches if s.answer]


@pytest.fixture
def all_purchases(journey, some):
    """All that was bought in this run, which the adversary knows of."""
    return some((p for shopper in journey.kept["market"] for p in shopper.purchases), "purchases")


@pytest.fixture
def admin_replies(journey):
    if "admin" not in journey.kept:
        pytest.skip("the admin views are closed; give --admin-token or set ADMIN_TOKEN")
    return journey.kept["admin"]


@pytest.fixture
def ledger(journey, request):
    """The ledger as this persona read it."""
    reading = journey.kept.get("reading")
    reply = reading.ledger if reading else request.getfixturevalue("admin_replies")["ledger"]
    if not reply.is_success:
        pytest.skip(f"the ledger could not be read: {reply.status_code}")
    return Ledger(body_of(reply).get("entries", []))


@pytest.fixture
def stored_events(admin_replies):
    reply = admin_replies["telemetry"]
    if not reply.is_success or (events := events_in(reply)) is None:
        pytest.skip(f"no list of events came from the admin view: {reply.status_code}")
    return events
