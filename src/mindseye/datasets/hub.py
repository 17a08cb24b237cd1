"""The files of a Hugging Face data set, each downloaded when it is first needed."""

from collections import defaultdict
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

from mindseye.core.errors import InputError


class HubFiles:
    """Paths are relative to the repository, so a data set cannot name a file of this machine."""

    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._cached: Path | None = None
        self.paths = self._list()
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
        if self._cached:
            return self._cached / path
        try:
            return Path(
                huggingface_hub.hf_hub_download(self._repository, path.as_posix(), repo_type="dataset")
            )
        except Exception as error:  # The client also lets through the errors of its HTTP library.
            raise self._failure(error) from error

    def _list(self) -> list[Path]:
        try:
            names = huggingface_hub.list_repo_files(self._repository, repo_type="dataset")
        except RepositoryNotFoundError as error:
            raise self._failure(error) from error
        except Exception as error:
            raise self._failure(error) from error
        return [Path(name) for name in names]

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
