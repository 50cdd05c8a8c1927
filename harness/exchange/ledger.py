"""The double-entry ledger."""

from harness.exchange.messages import Entry
from harness.exchange.signing import Grant

FEE_PERCENT = 15


class Ledger:
    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def record_sale(self, grant: Grant, publisher_id: str) -> None:
        fee = grant.price * FEE_PERCENT // 100
        amounts = {
            f"buyer:{grant.sub}": -grant.price,
            f"publisher:{publisher_id}": grant.price - fee,
            "exchange:fee": fee,
        }
        self.entries += [
            Entry(jti=grant.jti, account=account, amount=amount)
            for account, amount in amounts.items()
        ]

    def credits(self, publisher_id: str) -> list[int]:
        """What the publisher earned from each of its sales."""
        account = f"publisher:{publisher_id}"
        return [entry.amount for entry in self.entries if entry.account == account]
