"""The replay provider: recorded model turns, played against the live server."""
