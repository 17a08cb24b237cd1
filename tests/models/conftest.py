import pytest


@pytest.fixture
def load_tiny(tiny_folder):
    from mindseye.models.local import LocalModel

    def load(architecture="idefics3", **options):
        return LocalModel.load(str(tiny_folder(architecture)), device="cpu", dtype="float32", **options)

    return load
