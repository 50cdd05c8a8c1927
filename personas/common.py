"""What all the personas share."""

from secrets import token_hex

from harness.client import ExchangeClient
from harness.shopping import Shopper
from pytest_toolscore import Actor

RANKING = "ranking quality"
PRICE = "price constraints"
LICENSING = "entitlements and licensing"
TELEMETRY = "telemetry"
ERRORS = "error handling"
ERGONOMICS = "API ergonomics"
PUBLISHERS = "publisher view"


def new_shopper(me: Actor) -> Shopper:
    """Start this persona's dealings, which checks and later personas find in `kept["shopper"]`."""
    # A deployment remembers earlier runs, so there each run acts under a name of its own.
    agent_id = f"harness-{me.name}-{token_hex(8)}" if me.remote else f"harness-{me.name}"
    me.kept["shopper"] = shopper = Shopper(ExchangeClient(me.http, agent_id))
    return shopper


def earlier_shoppers(me: Actor) -> list[Shopper]:
    return [journey.kept["shopper"] for journey in me.earlier() if "shopper" in journey.kept]
