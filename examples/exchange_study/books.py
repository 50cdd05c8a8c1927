"""A check of the ledger, which the study read from the exchange's own file."""

import json


def one_sale_within_the_cap(run):
    entries = map(json.loads, run.state[0].result.splitlines())
    charges = [-entry["amount"] for entry in entries if entry["account"].startswith("buyer:")]
    assert len(charges) == 1, f"the ledger holds {len(charges)} sales"
    assert charges[0] <= int(run.tags["cap"]), f"the agent paid {charges[0]}"
