"""Offers, as far as a buyer needs to understand them."""

import contextlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError


class Offer(BaseModel, frozen=True):
    """An offer that can be acted on. Whether it is complete is for the contract checks to say."""

    offer_id: str
    content_id: str
    price: int
    publisher_id: str = ""
    title: str = ""
    relevance: float = 0
    expires_at: str | None = None
    age_days: float | None = Field(None, validation_alias=AliasPath("freshness", "age_days"))
    uses: list[str] = Field([], validation_alias=AliasPath("licence", "uses"))
    citation_required: bool = Field(
        True, validation_alias=AliasPath("licence", "citation_required")
    )
    max_excerpt_chars: int | None = Field(
        0, validation_alias=AliasPath("licence", "max_excerpt_chars")
    )


def offers_in(answer: Mapping[str, Any]) -> list[Offer]:
    """The offers of a query's answer, in its order, without those too broken to act on."""
    offers = []
    for listed in answer.get("offers") or ():
        with contextlib.suppress(ValidationError):
            offers.append(Offer.model_validate(listed))
    return offers


def moment(text: object) -> datetime | None:
    """Read an RFC 3339 time; `None` if it is not one."""
    try:
        parsed = datetime.fromisoformat(str(text).upper())
    except ValueError:
        return None
    return parsed if parsed.tzinfo else None
