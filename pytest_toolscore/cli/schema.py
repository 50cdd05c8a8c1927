"""`toolscore schema`: the JSON Schema of a file format."""

from __future__ import annotations

import argparse
from pathlib import Path

from pytest_toolscore.files.output import replacing
from pytest_toolscore.reports.schemas import MODELS, schema_text


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("format", nargs="?", choices=MODELS, help="the format to describe")
    which.add_argument("--all", type=Path, metavar="DIR", help="write every schema into a folder")


def run(args: argparse.Namespace) -> int:
    if args.format:
        print(schema_text(args.format), end="")
        return 0
    for name in MODELS:
        with replacing(args.all / f"{name}.schema.json") as file:
            file.write(schema_text(name))
    return 0
