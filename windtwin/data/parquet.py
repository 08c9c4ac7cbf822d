"""Parquet files that say what they hold: a format version and the caller's metadata."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from windtwin.common.files import atomic
from windtwin.common.formats import FORMAT_VERSION, require_known_format

KEY = b"windtwin"


def write_parquet(frame: pd.DataFrame, path: Path, metadata: dict[str, Any] | None = None) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(_encode(frame, metadata or {}))


def write_by_hash(frame: pd.DataFrame, folder: Path, metadata: dict[str, Any]) -> Path:
    """Write to a file named after its own SHA-256, so that it never changes under a model."""
    content = _encode(frame, metadata)
    path = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return path


def read_parquet(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    with Path(path).open("rb") as file:  # Windows cannot rename or delete it while it is open
        table = pq.ParquetFile(file, page_checksum_verification=True).read()
    metadata = json.loads((table.schema.metadata or {}).get(KEY, "{}"))
    require_known_format(metadata, path)
    return table.to_pandas(), metadata


def read_or_set_aside(path: Path) -> pd.DataFrame | None:
    """The rows, with the metadata as their `attrs`. A damaged file is renamed, to be made again."""
    try:
        frame, metadata = read_parquet(path)
        frame.attrs.update(metadata)
        return frame
    except FileNotFoundError:
        return None
    except (pa.ArrowInvalid, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        path.replace(path.with_suffix(".damaged"))
        return None


def _encode(frame: pd.DataFrame, metadata: dict[str, Any]) -> bytes:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    described = {KEY: json.dumps({"format_version": FORMAT_VERSION, **metadata})}
    buffer = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata(described), buffer, write_page_checksum=True)
    return buffer.getvalue().to_pybytes()
