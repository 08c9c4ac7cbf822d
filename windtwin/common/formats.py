"""The version that every stored file states, so that none from a later windtwin is misread."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from windtwin.common.errors import WindtwinError

FORMAT_VERSION = 1


def require_known_format(metadata: Mapping[str, Any], path: Path) -> None:
    if metadata.get("format_version", 0) > FORMAT_VERSION:
        raise WindtwinError(f"{path} was written by a newer windtwin; upgrade to read it")


class Stored(BaseModel):
    """A description that is kept as JSON."""

    format_version: int = FORMAT_VERSION

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            given = json.loads(path.read_bytes())
            require_known_format(given, path)
            return cls.model_validate(given)
        except ValueError:
            raise WindtwinError(f"{path.parent} is damaged; delete it and train again") from None
