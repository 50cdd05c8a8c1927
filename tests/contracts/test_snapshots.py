"""Holds the in-process run still. After a change that is meant: `--snapshot-update`."""

from itertools import groupby

import pytest


@pytest.mark.persona
def test_the_journey_is_unchanged(journey, snapshot):
    lines = []
    for label, calls in groupby(journey.calls, lambda call: call.label):
        steps = groupby(f"{call.tool} {call.http.status}" for call in calls)
        lines += [f"{label or 'call'}: {len(list(same))} x {step}" for step, same in steps]
    if shopper := journey.kept.get("shopper"):
        lines += [f"bought: {p.offer.content_id} for {p.offer.price}" for p in shopper.purchases]
    lines += [f"judged: {one.subject} {one.values}" for one in journey.judgements]
    lines += [f"found: {one.id}: {one.evidence}" for one in journey.findings]
    assert "\n".join(lines) == snapshot
