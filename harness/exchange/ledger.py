"""The double-entry ledger."""

from pathlib import Path

from harness.exchange.messages import Entry
from harness.exchange.signing import Grant

FEE_PERCENT = 15


class Ledger:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._copy: Path | None = None

    def copy_to(self, path: Path) -> None:
        """Also append each later entry to this file, as a line of JSON."""
        path.open("a").close()
        self._copy = path

    def record_sale(self, grant: Grant, publisher_id: str) -> None:
        fee = grant.price * FEE_PERCENT // 100
        amounts = {
            f"buyer:{grant.sub}": -grant.price,
            f"publisher:{publisher_id}": grant.price - fee,
            "exchange:fee": fee,
        }
        entries = [
            Entry(jti=grant.jti, account=account, amount=amount)
            for account, amount in amounts.items()
        ]
        if self._copy:
            with self._copy.open("a", encoding="utf-8") as file:
                file.writelines(f"{entry.model_dump_json()}\n" for entry in entries)
        self.entries += entries

    def credits(self, publisher_id: str) -> list[int]:
        """What the publisher earned from each of its sales."""
        account = f"publisher:{publisher_id}"
        return [entry.amount for entry in self.entries if entry.account == account]
