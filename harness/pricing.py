"""When a publisher would change its prices."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Repricing:
    """Steers the share of offers that sell into a range, one step at a time."""

    low: float = 0.15
    high: float = 0.5
    step_percent: int = 10
    min_offers: int = 3
    """Fewer offers shown than this say nothing about demand."""

    def change_percent(self, offers_shown: int, sales: int) -> int:
        """How far to move prices: down when too few offers sell, up when too many do."""
        if offers_shown < max(self.min_offers, 1):
            return 0
        sold = sales / offers_shown
        return self.step_percent * ((sold > self.high) - (sold < self.low))
