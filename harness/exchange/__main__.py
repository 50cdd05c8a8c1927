"""`python -m harness.exchange`: serve the reference exchange on loopback."""

import argparse
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn

from harness.exchange import create_app
from harness.exchange.service import ENTITLEMENT_TTL, OFFER_TTL

HOST = "127.0.0.1"
YEAR = 365 * 86_400


def between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low} and {high}")
        return int(text)

    return number


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m harness.exchange",
        description="Serve the reference exchange. ADMIN_TOKEN opens its admin routes.",
    )
    parser.add_argument("--port", type=between(0, 65_535), default=8080, help="0 takes a free one")
    for name, default in ("offer", OFFER_TTL), ("entitlement", ENTITLEMENT_TTL):
        parser.add_argument(
            f"--{name}-ttl",
            type=between(1, YEAR),
            default=default,
            metavar="SECONDS",
            help=f"how long an {name} lasts (default {default})",
        )
    parser.add_argument("--ledger", type=Path, metavar="FILE", help="append ledger entries to it")
    args = parser.parse_args()

    admin_token = os.environ.get("ADMIN_TOKEN", "").strip()
    app = create_app(
        admin_token=admin_token, offer_ttl=args.offer_ttl, entitlement_ttl=args.entitlement_ttl
    )
    if args.ledger:
        try:
            app.state.exchange.ledger.copy_to(args.ledger)
        except OSError as error:
            parser.error(f"--ledger: cannot write {args.ledger}: {error.strerror}")
    try:
        listener = socket.create_server((HOST, args.port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        print(f"Cannot listen on port {args.port}: {reason}. Try another --port.", file=sys.stderr)
        return 2
    # Connections inherit this. Without it each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"The exchange is at http://{HOST}:{listener.getsockname()[1]}", flush=True)
    if not admin_token:
        print("ADMIN_TOKEN is not set, so the admin routes refuse everyone.", flush=True)
    try:
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
    except KeyboardInterrupt:
        print("Stopped.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
