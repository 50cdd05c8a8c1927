"""Reading the admin views.

The API fixes the ledger's fields, but neither the names of its accounts nor how an event is
stored. So accounts are recognised by their part in a sale, and events by the ids they mention.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from harness.client import Json
from harness.purchase import Purchase


@dataclass(frozen=True, repr=False)
class Ledger:
    entries: Sequence[Json]

    def __repr__(self) -> str:
        return f"<ledger of {len(self.entries)} entries>"

    def unbalanced(self) -> dict[str, int]:
        """The sum of each sale whose entries do not cancel out."""
        sums: dict[str, int] = defaultdict(int)
        for entry in self.entries:
            sums[entry["jti"]] += entry["amount"]
        return {jti: total for jti, total in sums.items() if total}

    def sale(self, purchase: Purchase) -> list[Json]:
        """A purchase's entries, the buyer's first and then the publisher's."""
        entries = [entry for entry in self.entries if entry["jti"] == purchase.jti]
        return sorted(
            entries,
            key=lambda entry: (
                purchase.agent_id in entry["account"],
                abs(entry["amount"]) >= purchase.offer.price and entry["amount"] < 0,
                purchase.offer.publisher_id in entry["account"],
                abs(entry["amount"]),
            ),
            reverse=True,
        )

    def of(self, account: str) -> list[Json]:
        return [entry for entry in self.entries if entry["account"] == account]


def events_in(reply: httpx.Response) -> list[Any] | None:
    """The events in an admin view; `None` if it holds no list that could be them."""
    try:
        view = reply.json()
    except ValueError:
        return None
    events = view.get("events") if isinstance(view, dict) else view
    return events if isinstance(events, list) else None


def walk(value: Any) -> Iterator[Any]:
    """Yield a JSON value and every value inside it."""
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from walk(inner)


def strings_in(value: Any) -> set[str]:
    return {inner for inner in walk(value) if isinstance(inner, str)}
