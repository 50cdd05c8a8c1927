"""What the exchange suite's personas and checks are built from.

Outside `harness.exchange`, everything here knows an exchange only by its HTTP API.
"""
