"""Adapters on tiny models: the engine's logits and the trainer's gradients against plain PEFT's."""

import asyncio
import json

import pytest
import safetensors.torch
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from support import local
from support.local import ask, assert_plain_logits, compiled, mixed_requests, noise, plain_logits, together
from support.tiny import ON_THE_ENGINE, ON_THE_PLAIN_PATH, TILE
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoModelForImageTextToText

from mindseye.core.model import Closing
from mindseye.errors import InputError
from mindseye.learners.adapter import Adapter
from mindseye.models.adapters import Adapted, Drill, Lora, Recipe
from mindseye.models.local import LocalModel
from mindseye.models.local.chat import Chat
from mindseye.models.local.processor import load_processor
from mindseye.models.local.tuning import packed, packing
from mindseye.models.neural import differentiable

CUED = {"max_tokens": 0, "closing": Closing(cue="Answer:")}
NOTES = "Some notes that the questions share. " * 3 + "\n\n"
DRILLS = [
    Drill(request=ask(noise(1), f"{NOTES}Total?", **CUED), answer="12.50"),
    Drill(request=ask(noise(1), f"{NOTES}Which day was it?", **CUED), answer="Monday"),
    Drill(request=ask(noise(1), noise(2, (2 * TILE, TILE)), "And here?", **CUED), answer="x"),
]


def distance(found, expected):
    return float((found.float() - expected).norm() / expected.norm())


def begun(model, folder, seed=0):
    """A training whose factors are far from zero, and PEFT's files of them in `folder`."""
    training = model.tuner.begin(Recipe(rank=4), seed)
    torch.manual_seed(seed)
    for _, up in training.trainable.factors.values():
        up.data.normal_(std=0.2)
    Adapter(lora := training.trainable.saved()).save(folder)
    return training, lora


def with_peft(folder, adapter, dtype="float32"):
    network = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
    return PeftModel.from_pretrained(network, adapter, is_trainable=True).eval()


def answering(requests):
    return [request.model_copy(update={"want_confidence": True}) for request in requests]


def peft_logits(folder, adapter, seen, monkeypatch, dtype="float32"):
    network = with_peft(folder, adapter, dtype)
    with monkeypatch.context() as patch:
        patch.setattr(local.AutoModelForImageTextToText, "from_pretrained", lambda *_, **__: network)
        return torch.cat(plain_logits(folder, seen, dtype))


def found_logits(seen):
    return torch.cat([torch.stack(logits) for _, logits, _ in seen])


@pytest.mark.parametrize("architecture", ON_THE_ENGINE + ON_THE_PLAIN_PATH)
def test_adapted_and_plain_calls_in_one_batch_each_equal_their_reference(
    architecture, load_tiny, tiny_folder, tmp_path, seen, monkeypatch
):
    model, folder = load_tiny(architecture), tiny_folder(architecture)
    adapted, requests = Adapted(model, begun(model, tmp_path)[1]), mixed_requests()[1::2]
    together(adapted, *(one for pair in zip(requests, answering(requests), strict=True) for one in pair))
    plain, own = ([one for one in seen if one[0].want_confidence == wanted] for wanted in (False, True))
    assert_plain_logits(folder, plain)
    expected = peft_logits(folder, tmp_path, own, monkeypatch)
    torch.testing.assert_close(found_logits(own), expected, atol=5e-4, rtol=5e-4)
    assert distance(own[0][1][0], plain[0][1][0]) > 0.01, "the adapter does nothing, so this shows nothing"


@compiled
@pytest.mark.parametrize("dtype, tolerance", [("bfloat16", 1.5), ("int8", 5)])
def test_an_adapter_runs_on_the_compiled_step(dtype, tolerance, tiny_folder, tmp_path, seen, monkeypatch):
    folder = tiny_folder("idefics3")
    model = LocalModel.load(str(folder), dtype=dtype)
    lora = begun(model, tmp_path)[1]
    together(Adapted(model, lora), *answering(mixed_requests()))
    assert model.engine._adapted[lora.digest].compiled
    exact, rounded = (
        peft_logits(folder, tmp_path, seen, monkeypatch, one) for one in ("float32", "bfloat16")
    )
    assert distance(found_logits(seen), exact) < tolerance * distance(rounded, exact)


def test_an_adapter_that_peft_made_on_the_mlp_runs_too(load_tiny, tiny_folder, tmp_path, seen, monkeypatch):
    folder, targets = tiny_folder("idefics3"), r".*text_model.*(up_proj|down_proj|v_proj)"
    config = LoraConfig(r=2, lora_alpha=5, target_modules=targets, init_lora_weights=False, use_rslora=True)
    get_peft_model(AutoModelForImageTextToText.from_pretrained(folder), config).save_pretrained(tmp_path)
    together(Adapted(load_tiny(), Adapter.load(tmp_path).lora), *answering(mixed_requests()[:2]))
    expected = peft_logits(folder, tmp_path, seen, monkeypatch)
    torch.testing.assert_close(found_logits(seen), expected, atol=5e-4, rtol=5e-4)


@pytest.mark.parametrize("architecture", ["idefics3", "llava_next"])
def test_adapters_share_the_image_and_nothing_else(architecture, load_tiny, tmp_path):
    model, request = load_tiny(architecture), ask(noise(1), f"{NOTES}Go.", want_confidence=True)
    models = [model, *(Adapted(model, begun(model, tmp_path, seed)[1]) for seed in (1, 2))]
    replies = [local.one(each, request) for each in models]
    assert len({json.dumps(each.settings) for each in models}) == len({one.text for one in replies}) == 3
    for first, second in [replies[:2], replies[1:]]:
        common = [first.shared[key] for key in first.shared.keys() & second.shared.keys()]
        assert [(one.images, one.input_tokens) for one in common] == [(1, 0)] * (architecture == "idefics3")
    assert local.one(model, request).text == replies[0].text


def peft_gradients(folder, adapter, dtype="float32"):
    """Each drill alone, with `labels`, as one would write it by hand."""
    network = with_peft(folder, adapter, dtype)
    processor = load_processor(folder, network.config)
    chat, tokenizer, total = Chat(processor, network.config), processor.tokenizer, 0
    counts = [len(tokenizer.encode(f" {drill.answer}", add_special_tokens=False)) + 1 for drill in DRILLS]
    for drill, count in zip(DRILLS, counts, strict=True):
        text = f"{chat.text(drill.request)} {drill.answer}{tokenizer.decode([256])}"
        inputs = chat.process([text], [[chat.picture(one, drill.request) for one in drill.request.images]])
        labels = inputs["input_ids"].clone()
        labels[:, :-count] = -100
        total = total + network(**inputs.to(network.dtype), labels=labels).loss * count / sum(counts)
    total.backward()
    return total.item(), torch.cat([one.grad.flatten() for one in network.parameters() if one.requires_grad])


def own_gradients(training):
    training.step(DRILLS, rate=0)  # Fills the cache of the frozen layers.
    training._optimiser.zero_grad()
    total = 0
    for part, _ in training.loss(DRILLS):
        part.backward()
        total += part.item()
    return total, torch.cat([one.grad.flatten() for one in training.trainable.parameters])


@pytest.mark.parametrize("architecture", ON_THE_ENGINE + ON_THE_PLAIN_PATH)
def test_gradients_equal_plain_pefts(architecture, load_tiny, tiny_folder, tmp_path):
    loss, gradients = own_gradients(begun(load_tiny(architecture), tmp_path)[0])
    expected_loss, expected = peft_gradients(tiny_folder(architecture), tmp_path)
    assert loss == pytest.approx(expected_loss, rel=1e-4) and distance(gradients, expected) < 1e-3


@pytest.mark.parametrize("architecture", ["idefics3", "qwen3_vl"])
def test_gradients_stay_with_frozen_layers_small_packs_and_layers_run_again(
    architecture, load_tiny, tiny_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(packing, "MOST_TOKENS", 50)
    monkeypatch.setattr(packed, "MOST_ACTIVATIONS", 0)
    training = load_tiny(architecture).tuner.begin(Recipe(depth=0.5), 0)
    training.step(DRILLS, rate=0.05)
    Adapter(training.trainable.saved()).save(tmp_path)
    assert len(training.trainable.factors) == 4 and len(list(training.loss(DRILLS))) == 3
    expected = peft_gradients(tiny_folder(architecture), tmp_path)[1]
    assert distance(own_gradients(training)[1], expected) < 1e-3


@pytest.mark.parametrize("dtype, packs", [("int8", True), ("float16", False), ("float32", False)])
def test_the_loss_falls_in_8_bits_and_on_the_plain_layers_of_a_gpu(dtype, packs, tiny_folder, monkeypatch):
    if not packs:
        monkeypatch.setattr("mindseye.models.local.model.pack_linear_layers", lambda *_, **__: None)
    training = LocalModel.load(str(tiny_folder("idefics3")), dtype=dtype).tuner.begin(Recipe(), 0)
    first, *_, last = (training.step(DRILLS[:1], rate=0.01) for _ in range(12))
    assert last < first / 2


def test_an_items_questions_are_read_behind_one_prefix(load_tiny):
    model = load_tiny()
    training = model.tuner.begin(Recipe(), 0)
    both, *alone = (
        sum(work.input_tokens for _, work in training.loss(drills))
        for drills in (DRILLS[:2], DRILLS[:1], DRILLS[1:2])
    )
    assert both < sum(alone) - len(NOTES)


@compiled
def test_compiled_gradients_are_as_near_to_float32_as_pefts_own(tiny_folder, tmp_path):
    folder = tiny_folder("idefics3")
    _, found = own_gradients(begun(LocalModel.load(str(folder), dtype="bfloat16"), tmp_path)[0])
    exact, rounded = (peft_gradients(folder, tmp_path, dtype)[1] for dtype in ("float32", "bfloat16"))
    assert distance(found, exact) < 1.5 * distance(rounded, exact)


@compiled
@pytest.mark.parametrize("threads", [1, 3])
def test_the_compiled_attentions_gradients_at_any_size(threads, request):
    request.addfinalizer(lambda before=torch.get_num_threads(): torch.set_num_threads(before))  # noqa: B008
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    for tokens, size in [(2, 2), (7, 8), (97, 72), (200, 64), (65, 128)]:
        parts = [torch.randn(1, heads, tokens, size).bfloat16().requires_grad_() for heads in (6, 2, 2)]
        wide, slope = [part.detach().float().requires_grad_() for part in parts], torch.randn(parts[0].shape)
        allowed = (torch.rand(tokens, tokens) < 0.7).tril() | torch.eye(tokens, dtype=torch.bool)
        allowed[:, 0] = True
        differentiable.attend(*parts, 0.2, allowed).backward(slope.bfloat16())
        scaled_dot_product_attention(*wide, allowed, scale=0.2, enable_gqa=True).backward(slope)
        assert all(distance(one.grad, other.grad) < 0.01 for one, other in zip(parts, wide, strict=True))


@pytest.mark.parametrize("fault", ["cut short", "wider", "vision"])
def test_an_adapter_that_does_not_fit_is_refused(fault, load_tiny, tmp_path):
    model = load_tiny()
    lora = begun(model, tmp_path)[1]
    tensors = safetensors.torch.load(lora.weights)
    weights = {
        "cut short": lora.weights[:-9],
        "wider": safetensors.torch.save({key: one.repeat(2, 2) for key, one in tensors.items()}),
        "vision": safetensors.torch.save(
            {key.replace("text_model", "vision_model.encoder"): one for key, one in tensors.items()}
        ),
    }[fault]
    with pytest.raises(InputError, match="damaged, or does not fit"):
        asyncio.run(Adapted(model, Lora(lora.config, weights)).generate(DRILLS[0].request))
