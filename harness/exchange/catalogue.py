"""What is for sale, and at what price. Each file in `publishers/` describes one publisher."""

import hashlib
import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

Use = Literal["ai-input", "ai-index", "ai-train", "search"]

FOLDER = Path(__file__).parent / "publishers"


class AgeRule(BaseModel):
    """Fresh content costs more."""

    max_age_days: int = Field(description="The rule covers content up to this age.")
    percent: int = Field(description="What such content costs, as a share of the base price.")


class RateCard(BaseModel):
    """What a publisher charges. A use without a price is not licensed."""

    prices: dict[Use, int] = Field(description="The base price of each use, in micro-dollars.")
    age_rules: list[AgeRule] = Field(description="The narrowest rule that fits applies.")

    def price(self, use: Use, age_days: int) -> int:
        fitting = [rule for rule in self.age_rules if age_days <= rule.max_age_days]
        percent = min(fitting, key=lambda rule: rule.max_age_days).percent if fitting else 100
        return self.prices[use] * percent // 100


class Publisher(BaseModel):
    id: str
    name: str
    beat: str
    """Subject words by which all of its articles can be found."""
    citation_required: bool
    max_excerpt_chars: int
    rate_card: RateCard


@dataclass(frozen=True)
class Article:
    id: str
    publisher: Publisher
    title: str
    body: str
    published_at: datetime

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body.encode()).hexdigest()

    def age_days(self, now: datetime) -> int:
        return max(0, (now - self.published_at).days)

    def price(self, use: Use, now: datetime) -> int:
        return self.publisher.rate_card.price(use, self.age_days(now))


def load_catalogue(start: datetime) -> list[Article]:
    """Read every article, dating it back from `start`."""
    articles = []
    for path in sorted(FOLDER.glob("*.toml")):
        declared = tomllib.loads(path.read_text(encoding="utf-8"))
        publisher = Publisher.model_validate({**declared, "id": path.stem})
        for content_id, entry in declared["articles"].items():
            published_at = start - timedelta(days=entry["days_old"])
            articles.append(
                Article(content_id, publisher, entry["title"], entry["body"], published_at)
            )
    return articles
