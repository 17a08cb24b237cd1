"""The base of the core types."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


def digest_of(value: object) -> str:
    """A stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def fingerprint(self) -> str:
        # Defaults are left out so that a field added in a later release keeps stored keys valid.
        return digest_of(self.model_dump(mode="json", exclude_defaults=True))
