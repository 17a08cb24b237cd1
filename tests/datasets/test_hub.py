"""The real hub client against a loopback stand-in for the hub."""

import hashlib
import json
from urllib.parse import unquote, urlparse

import huggingface_hub
import pytest
from huggingface_hub import constants

from mindseye.datasets import DataOptions, load
from mindseye.errors import InputError

COMMIT = "a" * 40


@pytest.fixture
def hub(folder, serve, tmp_path, monkeypatch):
    """Serves each OWNER/NAME in the folder as a data set. Returns the paths that were asked for."""

    def respond(target):
        parts = unquote(urlparse(target).path).removeprefix("/api").split("/")[2:]
        root = folder.root.joinpath(*parts[:2])
        if len(parts) < 2 or not root.is_dir():
            return 404, {"X-Error-Code": "RepoNotFound"}, b"{}"
        if len(parts) == 2:
            return 200, {}, json.dumps({"id": "/".join(parts), "sha": COMMIT}).encode()
        if parts[2] == "tree":
            names = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
            return (
                200,
                {},
                json.dumps([{"type": "file", "path": n, "size": 1, "oid": "0"} for n in names]).encode(),
            )
        content = root.joinpath(*parts[4:]).read_bytes()
        return 200, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()}, content

    url, asked = serve(respond)
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_ASSETS_CACHE": str(tmp_path / "assets"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    assert huggingface_hub.HfApi().endpoint == url
    return asked


def test_a_benchmark_by_name_downloads_only_the_images_within_the_limit(folder, hub):
    rows = "".join(f"{n},Open?,(a) Yes (b) No,(a)\n" for n in (1, 2, 3))
    folder.write("MMVP/MMVP/Questions.csv", "Index,Question,Options,Correct Answer\n" + rows)
    for n in (1, 2, 3):
        folder.image(f"MMVP/MMVP/MMVP Images/{n}.jpg", n)
    dataset = load("MMVP", limit=2)
    assert (dataset.name, [e.problem.images[0].pixels().width for e in dataset.examples]) == ("mmvp", [1, 2])
    assert not any("3.jpg" in path for path in hub)


def test_a_data_set_by_id_and_split_also_offline(folder, hub, monkeypatch):
    for name in ("train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"):
        folder.rows(
            f"someone/pets/data/{name}.parquet",
            {"question": name, "image": folder.embedded(2), "answer": "x"},
        )
    train = DataOptions(split="train")
    first = load("someone/pets", train, limit=1).examples
    assert first[0].problem.question == "train-00000-of-00002"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load("someone/pets", train, limit=1).examples == first
    with pytest.raises(InputError, match="could not be fetched"):
        load("someone/pets", train)


def test_a_data_set_cannot_name_a_file_of_this_machine(folder, hub):
    folder.rows("someone/pets/test.jsonl", {"question": "q", "image": str(folder.image("private.png", 1))})
    with pytest.raises(InputError, match="cannot find the image"):
        load("someone/pets")


def test_an_unknown_id(hub):
    with pytest.raises(
        InputError, match="no file or folder someone/nothing, and the Hugging Face hub has no such"
    ):
        load("someone/nothing")
