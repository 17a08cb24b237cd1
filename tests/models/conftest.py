import pytest

from mindseye.models.local.writer import Writer


@pytest.fixture
def load_tiny(tiny_folder):
    from mindseye.models.local import LocalModel

    def load(architecture="idefics3", **options):
        return LocalModel.load(str(tiny_folder(architecture)), device="cpu", dtype="float32", **options)

    return load


@pytest.fixture
def seen(monkeypatch):
    """For each request, the logits that its writer was given and the tokens that it fed back."""
    record, advance = {}, Writer.advance

    def spy(writer, logits):
        record.setdefault(writer, (writer._request, [], writer.fed))[1].append(logits.clone())
        return advance(writer, logits)

    monkeypatch.setattr(Writer, "advance", spy)
    return record.values()
