import platform

import pytest
import torch

from mindseye.models.neural.hardware import pick_dtype


@pytest.mark.parametrize(("macos", "dtype"), [("13.6.1", torch.float32), ("15.2", torch.bfloat16)])
def test_a_mac_is_never_given_float16_unasked(macos, dtype, monkeypatch):
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, ("", "", ""), "arm64"))
    assert pick_dtype("auto", torch.device("mps")) == dtype


def test_on_an_old_gpu_only_models_that_fit_float16_get_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    chosen = [pick_dtype("auto", torch.device("cuda"), kind) for kind in ("idefics3", "gemma3")]
    assert chosen == [torch.float16, torch.float32]
