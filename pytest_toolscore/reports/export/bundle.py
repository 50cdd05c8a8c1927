"""Neutral records on disk: the records, their JSON Schema and a manifest with the hashes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.files.hashing import sha256_of_file
from pytest_toolscore.files.jsonl import read_jsonl
from pytest_toolscore.files.output import refuse_overwrite, replacing, strict_json
from pytest_toolscore.files.validation import validate
from pytest_toolscore.files.yaml_reader import Document, read_yaml
from pytest_toolscore.reports.export.neutral import HashedFile, Manifest, NeutralRecord, neutral
from pytest_toolscore.reports.rows import Rows
from pytest_toolscore.reports.schemas import schema_text


class Bundle:
    """The three files of an export, named by their folder or by the records file."""

    def __init__(self, path: Path) -> None:
        is_folder = path.is_dir() or not (path.suffix or path.exists())
        self.records = path / "records.jsonl" if is_folder else path
        self.schema = self.records.with_suffix(".schema.json")
        self.manifest = self.records.with_suffix(".manifest.json")

    def write(self, rows: Rows) -> int:
        """Write the files and return the number of records."""
        for path in (self.records, self.schema, self.manifest):
            refuse_overwrite(path, rows.paths)
        count = 0
        with replacing(self.records) as file:
            for count, (run, counted, source) in enumerate(rows.with_sources(), 1):
                record = neutral(run, source, id=f"record-{count}", counted=counted)
                print(json.dumps(strict_json(record.model_dump())), file=file)
        with replacing(self.schema) as file:
            file.write(schema_text("export"))
        manifest = Manifest(
            exporter=f"pytest-toolscore {version('pytest-toolscore')}",
            count=count,
            records=HashedFile(path=self.records.name, sha256=sha256_of_file(self.records)),
            json_schema=HashedFile(path=self.schema.name, sha256=sha256_of_file(self.schema)),
            sources=[
                HashedFile(path=str(path), sha256=sha256_of_file(path)) for path in rows.paths
            ],
        )
        with replacing(self.manifest) as file:
            print(json.dumps(manifest.to_dict(), indent=2), file=file)
        return count

    def verified_sha256(self) -> str:
        """The hash of the records, which must be the one in the manifest."""
        digest = sha256_of_file(self.records)
        if digest != validate(Manifest, read_yaml(self.manifest)).records.sha256:
            raise ToolscoreError(
                f"{self.records}: changed since {self.manifest.name} was written; export it again"
            )
        return digest

    def read(self) -> Iterator[tuple[int, NeutralRecord]]:
        """Yield each record with its line number."""
        for line, data in read_jsonl(self.records):
            yield line, validate(NeutralRecord, Document(f"{self.records}:{line}", data))
