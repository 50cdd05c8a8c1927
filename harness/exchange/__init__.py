"""The reference exchange: publishers' articles, sold to agents."""

from harness.exchange.app import create_app

__all__ = ["create_app"]
