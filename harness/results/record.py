"""What every record shares, and reading one from a file of any version."""

import json
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from ..core.errors import BadInput

Interval = tuple[float, float]


class Record(BaseModel):
    """A figure that is undefined, or withheld from the published view, is None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Document(Record):
    """A record that is a file. A subclass gives `format` its newest version as the default."""

    WHAT: ClassVar[str]

    format: int

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        """The content of an older version, as the newest would have it."""
        return content

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise BadInput(f"There is no {path}, which should be {cls.WHAT}.")
        newest = cls.model_fields["format"].default
        try:
            content = json.loads(path.read_bytes())
            if (version := content["format"]) <= newest:
                return cls.model_validate(cls.migrated(content) | {"format": newest})
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise BadInput(f"{path} is damaged, or is not {cls.WHAT}.") from error
        raise BadInput(f"{path} has format {version}, from a newer harness. Upgrade harness to read it.")

    @classmethod
    def is_at(cls, path: Path) -> bool:
        try:
            cls.read(path)
        except BadInput:
            return False
        return True

    def text(self, indent: int | None = 1) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=indent)
