"""Reading a period, such as "this month", out of a query. Calendar periods are in UTC."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

LATEST = timedelta(days=30)

_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_PERIOD = re.compile(
    r"\b(?:this\s+(?P<this>week|month|year)"
    r"|(?:past|last)\s+(?P<count>[1-9][0-9]{0,2})\s+(?P<units>day|week|month|year)s?"
    r"|(?:past|the\s+last)\s+(?P<past>day|week|month|year)"
    r"|last\s+(?P<last>week|month|year)"
    r"|(?P<day>today|yesterday))\b",
    re.ASCII,
)
_LATEST = re.compile(r"\b(?:latest|newest|recent(?:ly)?)\b")


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment <= self.end


def split_period(query: str, now: datetime) -> tuple[str, Period | None]:
    """Separate what a query is about from when. A named period outranks "latest"."""
    topic, latest = _LATEST.subn(" ", query.lower())
    if named := _PERIOD.search(topic):
        return _PERIOD.sub(" ", topic), _period(named, now)
    return topic, Period(now - LATEST, now) if latest else None


def _period(named: re.Match[str], now: datetime) -> Period:
    if unit := named["units"] or named["past"]:
        return Period(now - timedelta(days=int(named["count"] or 1) * _DAYS[unit]), now)
    unit = named["this"] or named["last"] or "day"
    if named["last"] or named["day"] == "yesterday":
        now = _start_of(unit, now) - timedelta(seconds=1)
    return Period(_start_of(unit, now), now)


def _start_of(unit: str, moment: datetime) -> datetime:
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return {
        "day": midnight,
        "week": midnight - timedelta(days=midnight.weekday()),
        "month": midnight.replace(day=1),
        "year": midnight.replace(month=1, day=1),
    }[unit]
