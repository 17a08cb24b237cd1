from functools import cache

import pytest


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    from support.tiny import save_tiny_model

    return cache(lambda architecture: save_tiny_model(architecture, tmp_path_factory.mktemp(architecture)))


@pytest.fixture
def load_tiny(tiny_folder):
    from mindseye.models.local import LocalModel

    def load(architecture="idefics3", **options):
        return LocalModel.load(str(tiny_folder(architecture)), device="cpu", dtype="float32", **options)

    return load
