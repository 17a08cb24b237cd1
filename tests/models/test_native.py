"""The compiled kernels against torch, at sizes that fill no tile, panel or page."""

import sys
from pathlib import Path

import pytest
import torch
from support.local import ask, compiled, mixed_requests, noise, one, plain_logits, together
from support.tiny import ON_THE_ENGINE
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers.models.clip.modeling_clip import CLIPEncoderLayer, CLIPVisionConfig

from mindseye.models.local import LocalModel
from mindseye.models.neural import native
from mindseye.models.neural.hardware import has_amx
from mindseye.models.neural.kernels import ACTIVATIONS

LIBRARY = sys.modules["mindseye.models.neural.native.library"]


@pytest.fixture(params=["as found", "without AMX"])
def each_kind(request, monkeypatch):
    if request.param == "without AMX":
        if not has_amx():
            pytest.skip("the same kernels as those found")
        monkeypatch.setattr(LIBRARY, "has_amx", lambda: False)
    native.library.cache_clear()
    yield
    native.library.cache_clear()


def distance(found, expected):
    return float((found.float() - expected).norm() / expected.norm())


@compiled
@pytest.mark.parametrize("eight_bits", [False, True])
@pytest.mark.parametrize("activation", [None, *ACTIVATIONS])
def test_products_of_any_size(eight_bits, activation, each_kind):
    torch.manual_seed(0)
    for rows, inputs, outputs in [(1, 1, 9), (5, 63, 65), (7, 130, 17), (200, 64, 128), (13, 577, 191)]:
        weight, bias = torch.randn(outputs, inputs).bfloat16() / inputs**0.5, torch.randn(outputs)
        layer = native.Weights(weight, bias, eight_bits=eight_bits)
        layer.activate(activation)
        assert distance(layer.plain(), weight.float()) <= 0.01 * eight_bits
        assert layer.plain([outputs - 1, 2]).equal(layer.plain()[[-1, 2]])
        for dtype in (torch.float32, torch.bfloat16):
            given = torch.randn(inputs, rows).to(dtype).T
            expected = ACTIVATIONS.get(activation, lambda same: same)(
                linear(given.float(), weight.float(), bias)
            )
            found = layer.multiply(given)
            assert found.dtype == dtype and distance(found, expected) < (0.015 if eight_bits else 0.005)
            assert layer.multiply(given[-1]).equal(found[-1])


@compiled
def test_in_eight_bits_an_outlier_spoils_only_its_own_group(each_kind):
    torch.manual_seed(0)
    weight, given = torch.randn(64, 1024), torch.randn(4, 1024)
    weight[:, :64], given[:, 0] = 0, 1e4
    assert distance(native.Weights(weight, None, eight_bits=True).multiply(given), given @ weight.T) < 0.015


@compiled
@pytest.mark.parametrize("masked", [False, True])
def test_attention_of_any_size(masked, each_kind):
    torch.manual_seed(0)
    for queries, keys, size in [(1, 1, 2), (7, 65, 8), (50, 131, 72), (25, 25, 128)]:
        query = torch.randn(2, queries, 6, size).bfloat16().transpose(1, 2)
        key, value = torch.randn(2, 2, 3, keys, size).bfloat16()
        allowed = (torch.rand(queries, keys) < 0.7).tril(keys - queries) if masked else None
        if masked:
            allowed[:, 0] = True
        parts = (part.float() for part in (query, key, value))
        expected = scaled_dot_product_attention(*parts, allowed, scale=0.3, enable_gqa=True).transpose(1, 2)
        assert distance(native.attend(query, key, value, 0.3, allowed), expected) < 0.005


@compiled
@pytest.mark.parametrize("architecture", ON_THE_ENGINE)
def test_compiled_logits_are_as_near_to_float32_as_plain_ones(architecture, tiny_folder, seen, each_kind):
    folder = tiny_folder(architecture)
    model = LocalModel.load(str(folder), dtype="bfloat16")
    assert bool(model.engine._decoder.compiled) == (architecture != "gemma3")
    together(model, *mixed_requests())
    exact, rounded = (torch.cat(plain_logits(folder, seen, dtype)) for dtype in ("float32", "bfloat16"))
    found = torch.cat([torch.stack(logits) for _, logits, _ in seen])
    assert distance(found, exact) < 1.5 * distance(rounded, exact)


@compiled
def test_int8_is_a_setting_and_costs_the_same_flops(tiny_folder, seen):
    folder, request = str(tiny_folder("idefics3")), ask(noise(1), "Look.")
    model = LocalModel.load(folder, dtype="int8")
    reply = one(model, request)
    assert model.settings["dtype"] == "int8"
    assert distance(torch.stack(next(iter(seen))[1]), plain_logits(folder, seen)[0]) < 0.15
    assert reply.usage.flops == one(LocalModel.load(folder, dtype="float32"), request).usage.flops


def test_without_the_kernels_int8_says_so_and_runs_as_usual(tiny_folder, monkeypatch, caplog):
    monkeypatch.setattr(native, "library", lambda: None)
    folder = str(tiny_folder("idefics3"))
    model = LocalModel.load(folder, dtype="int8")
    assert model.settings == LocalModel.load(folder).settings and "gain nothing" in caplog.text
    assert one(model, ask(noise(1), "Look.")).usage.output_tokens == 8


@compiled
def test_the_kernels_compile_on_a_cpu_that_has_their_instructions():
    assert native.library()


@pytest.fixture
def load_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(LIBRARY, "SOURCE", "long panel_width(long threads) { return 7; }")
    return native.library.__wrapped__


@compiled
@pytest.mark.parametrize(
    ("compiler", "shown"),
    [("no-such-compiler", "no-such-compiler"), ("cc -include lost.h", "lost.h: No such")],
)
def test_a_failed_build_shows_its_cause_and_leaves_nothing(
    compiler, shown, load_anew, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("CC", compiler)
    monkeypatch.setenv("LC_ALL", "C")
    assert load_anew() is None and shown in caplog.text
    assert not list((tmp_path / "mindseye").iterdir())


@compiled
@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[:5000], lambda whole: whole[::-1]])
def test_a_damaged_cached_file_is_built_again(damage, load_anew, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(LIBRARY.ctypes, "CDLL", lambda path: Path(path).read_bytes())
    whole = load_anew()
    [cached] = (tmp_path / "mindseye").iterdir()
    cached.write_bytes(damage(whole))
    assert load_anew() == whole and not caplog.text
    monkeypatch.setattr(LIBRARY, "SOURCE", "no longer C")
    assert load_anew() == whole


def test_the_off_switch_builds_nothing_and_says_nothing(load_anew, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MINDSEYE_NO_KERNELS", "1")
    assert load_anew() is None and not caplog.text and not list(tmp_path.iterdir())


@compiled
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_encoders_layer_of_any_size(dtype, each_kind):
    torch.manual_seed(0)
    for patches, width, heads, inner in [(1, 4, 2, 3), (37, 72, 4, 430), (200, 64, 1, 100)]:
        config = CLIPVisionConfig(hidden_size=width, num_attention_heads=heads, intermediate_size=inner)
        config._attn_implementation = "sdpa"
        layer, given = CLIPEncoderLayer(config).requires_grad_(False), torch.randn(2, patches, width) + 3
        for norm in (layer.layer_norm1, layer.layer_norm2):
            norm.weight.uniform_(0.5, 1.5), norm.bias.normal_()
        expected = layer(given.to(dtype).float(), None) - given
        attention = layer.self_attn
        parts = (
            attention.q_proj,
            attention.k_proj,
            attention.v_proj,
            attention.out_proj,
            layer.mlp.fc1,
            layer.mlp.fc2,
        )
        products = [native.Weights(part.weight, part.bias, eight_bits=False) for part in parts]
        products[4].activate("quick_gelu")
        ours = native.EncoderLayer(products, (layer.layer_norm1, layer.layer_norm2), heads, attention.scale)
        assert distance(ours(given.to(dtype)) - given, expected) < (0.01 if dtype == torch.float32 else 0.05)
