import pytest

from mindseye.io import files


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "_SETTLING_SECONDS", 0)
    return tmp_path
