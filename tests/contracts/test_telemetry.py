from collections import Counter

import pytest

from harness.books import events_in, strings_in, walk
from personas.adversary.reporting import PRIVATE

pytestmark = pytest.mark.contract("telemetry")

adversary = pytest.mark.persona("adversary")


@pytest.fixture
def probes(journey, some):
    """`probes("invalid")` gives the adversary's reports whose labels start so, by label."""
    sent = journey.kept.get("probes", {})
    return lambda start: dict(
        some((pair for pair in sent.items() if pair[0].startswith(start)), f"{start} probes")
    )


@pytest.fixture
def times_stored(journey, stored_events):
    """How many stored events mention each id."""
    times = Counter(text for event in stored_events for text in strings_in(event))
    sent = [e for one in journey.kept["market"] for report in one.reports for e in report.events]
    if any(times[e["license_ref"]] for e in sent) and not any(times[e["id"]] for e in sent):
        pytest.skip("the admin view does not show the ids of events")
    return times


def counted(report):
    """How many events were counted, whether the exchange refuses documents or single events."""
    assert report.reply.status_code == 202 or report.reply.is_client_error
    return report.count("accepted") if report.reply.is_success else 0


@pytest.mark.persona("buyer", "adversary")
def test_valid_telemetry_is_accepted(shopper, some):
    for report in some(shopper.reports, "reports"):
        assert report.reply.status_code == 202, report.reply.text
        assert report.count("rejected") == 0
        # The exchange saw each fetch itself, and may take our report of it for a duplicate.
        retrievals = sum(event["type"] == "content_retrieved" for event in report.events)
        assert report.count("duplicates") <= retrievals
        assert report.count("accepted") + report.count("duplicates") == len(report.events)


@adversary
def test_a_repeated_event_is_a_duplicate(probes):
    replay, half = probes("replay")["replay"], probes("half replay")["half replay"]
    assert (counted(replay), replay.count("duplicates")) == (0, len(replay.events))
    assert (counted(half), half.count("duplicates")) == (1, 1)


@adversary
def test_each_accepted_event_is_stored_once(journey, times_stored, some):
    reports = [r for one in journey.kept["market"] for r in one.reports if r.reply.is_success]
    for event in some((e for report in reports for e in report.events), "accepted events"):
        # A retrieval may be merged with the exchange's own record of it.
        expected = (0, 1) if event["type"] == "content_retrieved" else (1,)
        assert times_stored[event["id"]] in expected, event["type"]


@adversary
def test_invalid_telemetry_is_not_counted(probes):
    assert [label for label, report in probes("invalid").items() if counted(report) != 0] == []


@adversary
def test_an_unknown_licence_is_not_counted(probes):
    assert counted(probes("unknown licence")["unknown licence"]) == 0
    assert counted(probes("half licensed")["half licensed"]) <= 1


@adversary
def test_what_was_not_counted_is_not_stored(probes, times_stored):
    refused = probes("invalid") | probes("unknown licence") | probes("half licensed")
    assert [label for label, r in refused.items() if times_stored[r.events[-1]["id"]]] == []


@adversary
def test_a_turn_that_says_too_much_is_still_accepted(probes):
    assert [label for label, report in probes("privacy").items() if counted(report) != 1] == []


@adversary
def test_fields_above_the_privacy_level_are_stripped(probes, stored_events, some):
    ids = {report.events[0]["id"] for report in probes("privacy").values()}
    sessions = {report.document["session_id"] for report in probes("privacy").values()}
    ours = [event for event in stored_events if strings_in(event) & (ids | sessions)]
    assert sorted(text for text in strings_in(ours) if PRIVATE in text) == []
    some((event for event in ours if "turn_completed" in strings_in(event)), "stored turns")
    assert not any(isinstance(part, dict) and part.get("ad_rendered") for part in walk(ours))


@pytest.mark.persona(role="publisher")
def test_publishers_are_not_shown_withheld_fields(journey, some):
    events = some(events_in(journey.kept["reading"].view), "events")
    assert sorted(text for text in strings_in(events) if PRIVATE in text) == []
