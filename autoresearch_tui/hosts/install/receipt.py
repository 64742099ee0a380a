"""What an installation must remember so that it can be updated and undone exactly."""

import hashlib
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError, field_validator

from autoresearch_tui.errors import UserError

NAME = "autoresearch-tui.receipt.json"
_FORMAT = 1


class Found(BaseModel):
    """A settings file before we first touched it. None of its values is kept: they may be keys."""

    existed: bool = False
    blank: str | None = None
    """Its text, if that was only white space."""
    empty_containers: dict[str, str] = {}


class Receipt(BaseModel):
    format: int = _FORMAT
    files: dict[str, str] = {}
    """The digest of each file of ours, by its path in the host's folder."""
    settings: dict[str, Found] = {}

    @field_validator("files")
    @classmethod
    def _inside_folder(cls, files: dict[str, str]) -> dict[str, str]:
        if any(PurePosixPath(name).is_absolute() or ".." in name.split("/") for name in files):
            raise ValueError("a path leaves the folder")
        return files


def read_receipt(path: Path) -> Receipt:
    if not path.exists():
        return Receipt()
    try:
        receipt = Receipt.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise UserError(f"{path} is damaged.", "Delete it and run this again.") from error
    if receipt.format > _FORMAT:
        raise UserError(f"{path} is from a newer version.", "Upgrade autoresearch-tui.")
    return receipt


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
