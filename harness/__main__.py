"""`python -m harness`: a short way to say `pytest tests/contracts`."""

import argparse
import sys
from pathlib import Path

import pytest

CONTRACTS = Path(__file__).resolve().parents[1] / "tests" / "contracts"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m harness",
        description="Send the personas to an exchange, check its promises and write the report.",
        epilog="Any other option, written as --name=value, goes to pytest.",
        allow_abbrev=False,
    )
    parser.add_argument("url", nargs="?", help="the exchange (default: our own, in this process)")
    parser.add_argument("--personas", metavar="A,B", help="check only these names or roles")
    parser.add_argument("--clock", metavar="T", help="the time at which our own exchange starts")
    parser.add_argument("--admin-token", metavar="TOKEN", help="default: $ADMIN_TOKEN")
    parser.add_argument("--max-wait", metavar="SECONDS", help="the longest wait for an expiry")
    parser.add_argument("--quiet", action="store_true", help="print less")
    args, rest = parser.parse_known_args()

    options = {
        "--toolscore-target": args.url,
        "--toolscore-personas": args.personas,
        "--toolscore-clock": args.clock,
        "--admin-token": args.admin_token,
        "--max-wait": args.max_wait,
    }
    given = [f"{name}={value}" for name, value in options.items() if value is not None]
    quiet = ["-q", "--tb=line", "--disable-warnings"] if args.quiet else []
    return pytest.main([str(CONTRACTS), *given, *quiet, *rest])


if __name__ == "__main__":
    sys.exit(main())
