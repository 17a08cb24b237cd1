"""The files of a Hugging Face data set, each downloaded when it is first needed."""

import json
import logging
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

from mindseye.core.record import digest_of
from mindseye.errors import InputError

log = logging.getLogger(__name__)
_TIMEOUT_SECONDS = 20


class HubFiles:
    """Paths are relative to the repository, so a data set cannot name a file of this machine."""

    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._commit, names = self._list()
        self.paths = [Path(name) for name in names]
        self._known = frozenset(self.paths)
        self._inside: dict[Path, set[str]] = defaultdict(set)
        for path in self.paths:
            for entry in (path, *path.parents[:-1]):
                self._inside[entry.parent].add(entry.name)

    def has(self, path: Path) -> bool:
        return path in self._known

    def names_in(self, folder: Path) -> list[str]:
        return sorted(self._inside.get(folder, ()))

    def fetch(self, path: Path) -> Path:
        try:
            # With the commit named, a file that is already in the cache costs no request.
            cached = huggingface_hub.hf_hub_download(
                self._repository, path.as_posix(), repo_type="dataset", revision=self._commit
            )
        except Exception as error:  # The client also lets through the errors of its HTTP library.
            raise self._failure(error) from error
        return Path(cached)

    def _list(self) -> tuple[str | None, list[str]]:
        """The list is kept for use offline, where a partial download must not pass for the whole."""
        kept = Path(
            huggingface_hub.constants.HF_ASSETS_CACHE, "mindseye", f"{digest_of(self._repository)}.json"
        )
        try:
            commit = huggingface_hub.HfApi().dataset_info(self._repository, timeout=_TIMEOUT_SECONDS).sha
            names = huggingface_hub.HfApi().list_repo_files(
                self._repository, repo_type="dataset", revision=commit
            )
        except RepositoryNotFoundError as error:
            raise self._failure(error) from error
        except Exception as error:
            try:
                commit, names = json.loads(kept.read_text())
            except (OSError, ValueError):
                raise self._failure(error) from error
            log.warning("The hub cannot be reached. Using the copy of %s in the cache.", self._repository)
            return commit, names
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps([commit, names]))
        return commit, names

    def _failure(self, error: Exception) -> InputError:
        name = self._repository
        if isinstance(error, GatedRepoError):
            return InputError(f"The data set {name} is gated. Accept its terms on the hub and set HF_TOKEN.")
        if isinstance(error, RepositoryNotFoundError):
            return InputError(
                f"There is no file or folder {name}, and the Hugging Face hub has no such data set. "
                "Check the name. For a private one, set HF_TOKEN."
            )
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        return InputError(
            f"There is no file or folder {name}, and it could not be fetched from the Hugging Face hub "
            f"({cause}). Check the name and the connection, or download the data and name its folder."
        )
