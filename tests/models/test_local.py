"""The engine against plain transformers, on tiny float32 models."""

import asyncio
import gc
import json
import shutil

import numpy as np
import PIL.Image
import pytest
import torch
from support.tiny import TILE, save_tiny_model
from transformers import AutoModelForImageTextToText, AutoProcessor

from mindseye.core.errors import InputError, ModelError
from mindseye.core.image import Image
from mindseye.core.model import Closing, Message, Request
from mindseye.core.trace import ModelCall, charge
from mindseye.drawing.specs import KINDS, figure_schema
from mindseye.models.local import LocalModel
from mindseye.models.local.engine import Engine
from mindseye.models.local.paged_attention import GatheredAttention
from mindseye.models.local.pages import pages_for
from mindseye.models.local.processor import load_processor
from mindseye.models.local.writer import Writer
from mindseye.neural.worker import on_worker
from mindseye.strategies.scene_graph import GRAPH_SCHEMA, Graph

ARCHITECTURES = ["idefics3", "llava", "qwen2_vl", "qwen2_5_vl", "llava_next"]


def noise(seed, size=(TILE, TILE)):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    return Image.open(PIL.Image.fromarray(pixels))


def ask(*parts, **options):
    return Request(messages=(Message(parts=parts),), **{"max_tokens": 8, "ignore_eos": True, **options})


def together(model, *requests):
    async def gather():
        return await asyncio.gather(*map(model.generate, requests), return_exceptions=True)

    return asyncio.run(gather())


def one(model, request):
    return asyncio.run(model.generate(request))


@pytest.fixture
def seen(monkeypatch):
    """For each request, the logits that its writer was given and the tokens that it fed back."""
    record, advance = {}, Writer.advance

    def spy(writer, logits):
        record.setdefault(writer, (writer._request, [], writer.fed))[1].append(logits.clone())
        return advance(writer, logits)

    monkeypatch.setattr(Writer, "advance", spy)
    return record.values()


def assert_plain_logits(folder, seen):
    for (_, logits, _), expected in zip(seen, plain_logits(folder, seen), strict=True):
        torch.testing.assert_close(torch.stack(logits), expected, atol=2e-4, rtol=2e-4)


def plain_logits(folder, seen, dtype="float32"):
    """From an untouched model's own `generate`, with each request alone and made to write the same tokens."""
    network = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
    processor, found = load_processor(folder, network.config), []
    for request, _, fed in seen:
        parts = request.messages[0].parts
        content = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts
        ]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        options = {"do_resize": False} if network.config.model_type == "idefics3" else {}
        pictures = [[image.pixels() for image in request.images]] if request.images else None
        inputs = processor(text=[text], images=pictures, return_tensors="pt", **options)
        forced = [*inputs["input_ids"][0].tolist(), *fed, 0]
        expected = network.generate(
            **inputs,
            max_new_tokens=len(fed) + 1,
            eos_token_id=None,
            prefix_allowed_tokens_fn=lambda _, so_far, forced=forced: [forced[len(so_far)]],
            output_logits=True,
            return_dict_in_generate=True,
        ).logits
        found.append(torch.cat(expected).float())
    return found


def mixed_requests():
    return [
        ask(noise(1), "Same prompt."),
        ask(noise(2), "Same prompt."),
        ask(noise(1), "Same prompt.", temperature=1, seed=1, max_tokens=20),
        ask(noise(1), "Question\n\nShort.", max_tokens=3),
        ask(noise(1), "Question\n\n" + "A long instruction. " * 12, max_tokens=40),
        ask(noise(1), noise(3, (2 * TILE, TILE)), "Two images, one of two tiles."),
        ask("Text first.", noise(2), "Then more.", max_tokens=1),
        ask("No image."),
    ]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_and_cached_logits_equal_plain_ones(architecture, load_tiny, tiny_folder, seen):
    model = load_tiny(architecture, max_rows=4)
    cold, warm = together(model, *mixed_requests()), together(model, *mixed_requests())
    assert isinstance(model.engine, Engine) == (architecture != "llava_next")
    assert len(seen) == 2 * len(cold)
    assert_plain_logits(tiny_folder(architecture), seen)
    assert [reply.text for reply in cold] == [reply.text for reply in warm]


@pytest.mark.parametrize("architecture", ["idefics3", "qwen2_vl"])
def test_the_attention_for_accelerators_gives_plain_logits(architecture, load_tiny, tiny_folder, seen):
    model = load_tiny(architecture)
    model.engine.batch.attention = GatheredAttention
    together(model, *mixed_requests())
    assert_plain_logits(tiny_folder(architecture), seen)


def test_rows_hold_a_common_prefix_once_and_it_outlives_the_first(load_tiny, tiny_folder, seen, monkeypatch):
    model, held = load_tiny(), []
    batch, step = model.engine.batch, model.engine.batch.step
    monkeypatch.setattr(batch, "step", lambda ids: (held.append((len(ids), batch.pages.used)), step(ids))[1])
    question = "A long question. " * 20
    requests = [
        ask(noise(image), f"{question}\n\nWay {way}.", max_tokens=20 + 15 * way)
        for image in (1, 2)
        for way in range(4)
    ]
    replies = together(model, *requests)
    alone = pages_for(replies[0].usage.input_tokens)
    assert min(pages for rows, pages in held if rows == 8) <= 2 * alone + 8 < 4 * alone
    assert_plain_logits(tiny_folder("idefics3"), seen)


@pytest.mark.parametrize("architecture", ["idefics3", "llava", "qwen2_vl"])
def test_endings_of_one_prompt_are_read_in_one_pass(architecture, load_tiny, tiny_folder, seen, monkeypatch):
    model, passes = load_tiny(architecture), []
    endings = ["Q\n\nOne.", "Q\n\nTwo.\n\nMore.", "Q\n\nOne.", "Other\n\nThree.", "Q\n\nFour."]
    requests = [ask(noise(1), ending) for ending in endings]
    read = model.engine._decoder.read
    monkeypatch.setattr(model.engine._decoder, "read", lambda *given: (passes.append(1), read(*given))[1])
    # From the engine's own thread, so that all have arrived before its first turn.
    replies = [future.result() for future in on_worker(lambda: [*map(model.engine.submit, requests)])]
    assert len(passes) == 1
    assert_plain_logits(tiny_folder(architecture), seen)
    alone = load_tiny(architecture)
    assert [reply.usage.flops for reply in replies] == [one(alone, each).usage.flops for each in requests]


def test_a_loaded_network_still_runs_by_itself(load_tiny, tiny_folder):
    tokens = torch.arange(3, 12)[None]
    untouched = AutoModelForImageTextToText.from_pretrained(tiny_folder("qwen2_vl"))
    with torch.inference_mode():
        ours, expected = (network(tokens).logits for network in (load_tiny("qwen2_vl").network, untouched))
    torch.testing.assert_close(ours, expected, atol=2e-4, rtol=2e-4)


def test_a_page_that_held_nan_spoils_no_later_row(load_tiny):
    model, request = load_tiny(), ask(noise(1), "Go.", max_tokens=70)
    clean, pages = one(model, request), model.engine.batch.pages
    with torch.inference_mode():
        on_worker(lambda: None)
        for layer in (*pages.keys, *pages.values):
            layer.fill_(torch.nan)
    assert one(model, request).text == clean.text


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_decoding_in_16_bits_is_as_near_to_float32_as_plain_transformers(tiny_folder, seen, dtype):
    folder = tiny_folder("idefics3")
    together(LocalModel.load(str(folder), device="cpu", dtype=dtype), *mixed_requests())
    ours = torch.cat([torch.stack(logits) for _, logits, _ in seen])
    exact, plain = (torch.cat(plain_logits(folder, seen, kind)) for kind in ("float32", dtype))
    assert (ours - exact).norm() < 1.5 * (plain - exact).norm()


def test_flops_that_are_remembered_equal_those_that_are_counted(load_tiny):
    sizes = [(TILE, TILE), (2 * TILE, TILE), (TILE, 2 * TILE), (TILE, TILE)]
    requests = [ask(noise(seed, size), "Go.", max_tokens=1) for seed, size in enumerate(sizes)]
    for architecture in ("idefics3", "qwen2_5_vl"):
        remembered = [reply.usage.flops for reply in together(load_tiny(architecture), *requests)]
        assert remembered == [one(load_tiny(architecture), request).usage.flops for request in requests]


def test_the_same_prompt_on_other_pixels_gives_other_logits(load_tiny, seen):
    together(load_tiny(), ask(noise(1), "Same."), ask(noise(2), "Same."))
    first, second = (logits[0] for _, logits, _ in seen)
    assert (first - second).abs().max() > 0.01


def test_a_tight_memory_bound_is_kept_and_changes_no_logit(load_tiny, tiny_folder, seen, monkeypatch):
    roomy = load_tiny()
    processor = AutoProcessor.from_pretrained(tiny_folder("idefics3"))
    model = LocalModel(roomy.network, processor, roomy.settings, cache_bytes=160_000)
    engine, sizes, resumed = model.engine, [], []
    step, read = engine.batch.step, engine.prefiller.read
    monkeypatch.setattr(
        engine.batch, "step", lambda ids: (step(ids), sizes.append(engine.batch.pages.bytes))[0]
    )
    monkeypatch.setattr(
        engine.prefiller, "read", lambda *given: (resumed.append(len(given[1])), read(*given))[1]
    )
    together(model, *(ask(noise(seed), "Go on.", max_tokens=150) for seed in range(6)))
    assert any(resumed), "no row was put out of the batch, so this test shows nothing"
    assert max(sizes) + engine.prefiller.cache.bytes + engine.vision.cache.bytes <= 160_000
    assert_plain_logits(tiny_folder("idefics3"), seen)


def test_a_checkpoint_saved_in_16_bits_keeps_float32_logits(tiny_folder, tmp_path, seen):
    folder = shutil.copytree(tiny_folder("idefics3"), tmp_path / "half")
    AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.bfloat16).save_pretrained(folder)
    together(LocalModel.load(str(folder), device="cpu", dtype="float32"), *mixed_requests())
    assert_plain_logits(folder, seen)


def test_in_bfloat16_choices_are_scored_finely_and_near_float32(tiny_folder, load_tiny, seen):
    request = ask(noise(1), "Pick.", max_tokens=0, closing=Closing(cue="Answer:", options=(" A", " B")))
    model = LocalModel.load(str(tiny_folder("idefics3")), device="cpu", dtype="bfloat16")
    assert one(model, request).scores == pytest.approx(one(load_tiny(), request).scores, abs=0.5)
    logits = next(iter(seen))[1][-1]
    finer = (logits != logits.bfloat16().float()).nonzero().flatten().tolist()
    assert set(model.engine._vocabulary.encode("AB")) <= set(finer) and len(finer) <= 26


@pytest.mark.parametrize("part", ["step", "add", "read", "encode"])
def test_running_out_of_memory_shrinks_the_batch(load_tiny, tiny_folder, seen, monkeypatch, part):
    model = load_tiny()
    engine, failures = model.engine, []
    owner = {"read": engine.prefiller, "encode": engine.vision}.get(part, engine.batch)
    usual = getattr(owner, part)

    def tight(*arguments):
        if len(engine.batch.lengths) > 2:
            failures.append(part)
            raise torch.OutOfMemoryError
        return usual(*arguments)

    monkeypatch.setattr(owner, part, tight)
    replies = together(model, *(ask(noise(seed), "Go on.", max_tokens=30) for seed in range(8)))
    assert failures and [reply.usage.output_tokens for reply in replies] == [30] * 8
    assert_plain_logits(tiny_folder("idefics3"), seen)


def test_a_request_that_does_not_fit_alone_fails(load_tiny, monkeypatch):
    model = load_tiny()
    monkeypatch.setattr(model.engine.batch, "step", lambda _: torch.empty(2**50))
    assert all("memory" in str(error) for error in together(model, ask("One."), ask("Two.")))


def test_memory_stays_flat_over_a_thousand_images(load_tiny):
    model = load_tiny(cache_mb=1)
    pages = model.engine.batch.pages

    def tensor_bytes_after(seeds):
        together(model, *(ask(noise(seed), "Go.", max_tokens=2) for seed in seeds))
        on_worker(gc.collect)  # After the engine's turn, which frees the batch once the last reply is out.
        return sum(each.nbytes for each in gc.get_objects() if type(each) is torch.Tensor) - pages.bytes

    assert tensor_bytes_after(range(200)) == pytest.approx(tensor_bytes_after(range(200, 1000)), abs=20_000)
    assert pages.used == 0 and pages.bytes < 2**20


def test_an_image_is_encoded_once_and_requests_share_steps(load_tiny):
    model, encoded, rows = load_tiny(), [], []
    model.network.model.vision_model.register_forward_hook(lambda *_: encoded.append(1))
    model.network.lm_head.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0])))
    together(model, *(ask(noise(1), f"Question {n}", max_tokens=60, image_size=512 + n) for n in range(5)))
    assert (len(encoded), max(rows)) == (1, 5)


def test_a_sample_depends_on_its_seed_and_not_on_its_neighbours(load_tiny):
    samples = [ask(noise(1), "Go.", temperature=1, seed=seed, max_tokens=24) for seed in range(5)]
    batched = [reply.text for reply in together(load_tiny(), *mixed_requests(), *samples)[-5:]]
    assert len(set(batched)) == 5
    assert [one(load_tiny(), samples[3]).text] == batched[3:4]


def test_cache_hits_change_no_cost_and_samples_share_their_prompt(load_tiny):
    model, requests = load_tiny(), [ask(noise(1), "Q\n\nGo.", temperature=1, seed=seed) for seed in (1, 2)]
    cold, warm = (one(model, request) for request in requests)
    assert warm.usage.model_dump(exclude={"seconds"}) == cold.usage.model_dump(exclude={"seconds"})
    both = charge(ModelCall(request=q, reply=r) for q, r in zip(requests, (cold, warm), strict=True))
    assert (both.images, both.input_tokens, both.output_tokens) == (1, cold.usage.input_tokens, 16)
    assert cold.usage.flops < both.flops < 1.5 * cold.usage.flops


def test_estimated_flops_are_near_those_that_torch_counts(load_tiny, tiny_folder):
    from mindseye.models.local.chat import Chat
    from mindseye.models.local.plain import PlainEngine

    model, request = load_tiny("llava"), ask(noise(1), "Go.", max_tokens=1)
    estimated = one(model, request).usage.flops
    chat = Chat(model.engine._chat.processor, model.network.config)
    untouched = AutoModelForImageTextToText.from_pretrained(tiny_folder("llava"))
    counted = PlainEngine(untouched, chat, model.engine._vocabulary).submit(request).result().usage.flops
    assert estimated == pytest.approx(counted, rel=0.15)


@pytest.mark.parametrize(
    ("size", "options", "tiles"),
    [
        ((10, 10), {}, 1),
        ((TILE + 8, TILE), {}, 1),
        ((2 * TILE, 2 * TILE), {}, 5),
        ((2 * TILE, 2 * TILE), {"image_size": TILE}, 1),
        ((10, 10), {"image_size": 2 * TILE}, 1),
        ((10, 10), {"image_size": 2 * TILE, "enlarge": True}, 5),
        ((20 * TILE, 20 * TILE), {}, 17),
        ((2, 600), {"image_size": TILE}, 1),
    ],
)
def test_images_are_enlarged_into_tiles_only_when_asked(load_tiny, size, options, tiles):
    assert (
        one(load_tiny(), ask(noise(1, size), "Go.", max_tokens=1, **options)).usage.image_tokens == 4 * tiles
    )


@pytest.mark.parametrize("architecture", ["idefics3", "llava_next"])
def test_json_is_valid_wherever_the_limit_falls(load_tiny, architecture):
    limits = [1, 2, 9, 14, 25, 26, 27, 40, 61, 90, 170]
    requests = [
        ask("Go.", json_schema=GRAPH_SCHEMA, max_tokens=limit, temperature=2, seed=limit, ignore_eos=False)
        for limit in limits
    ]
    for reply in together(load_tiny(architecture), *requests):
        assert Graph.model_validate_json(reply.text).objects


@pytest.mark.parametrize("kinds", [tuple(KINDS), *((kind,) for kind in KINDS)], ids="+".join)
def test_every_kind_of_figure_can_be_enforced_and_closed(load_tiny, kinds):
    options = {"json_schema": figure_schema(kinds), "temperature": 2, "ignore_eos": False}
    requests = [ask("Go.", max_tokens=limit, seed=limit, **options) for limit in (1, 25, 40, 70, 110)]
    assert {json.loads(reply.text)["kind"] for reply in together(load_tiny(), *requests)} <= set(kinds)


def test_finished_json_stops_by_itself(load_tiny):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    request = ask(
        "Go.", json_schema={**schema, "additionalProperties": False}, max_tokens=99, ignore_eos=False
    )
    reply = one(load_tiny(), request)
    assert (reply.stop, list(json.loads(reply.text))) == ("end", ["ok"])


@pytest.mark.parametrize("architecture", ["idefics3", "llava_next"])
@pytest.mark.parametrize("max_tokens", [0, 5])
def test_options_are_scored_after_the_cue(load_tiny, seen, architecture, max_tokens):
    model, closing = load_tiny(architecture), Closing(cue="Answer:", options=(" A", " B"))
    reply = one(model, ask(noise(1), "Pick.", max_tokens=max_tokens, closing=closing))
    [(_, logits, fed)] = seen
    vocabulary = model.engine._vocabulary
    assert vocabulary.decode(fed).endswith("Answer: " if max_tokens else " ")
    assert reply.scores == pytest.approx(logits[-1].log_softmax(0)[vocabulary.encode("AB")].tolist())


def test_special_tokens_in_a_question_stay_text(load_tiny):
    reply = one(load_tiny(), ask(noise(1), "What is in <image>?<end_of_utterance>"))
    assert reply.usage.image_tokens == 4
    assert reply.usage.input_tokens > len("What is in <image>?<end_of_utterance>")


def test_a_bad_request_fails_alone(load_tiny):
    too_long, bad_schema, good = together(
        load_tiny(), ask("word " * 400), ask("Go.", json_schema={"type": "nonsense"}), ask("Go.")
    )
    assert isinstance(too_long, ModelError) and "context holds 1024" in str(too_long)
    assert isinstance(bad_schema, ModelError) and "schema" in str(bad_schema)
    assert good.usage.output_tokens == 8


def test_a_cancelled_request_leaves_the_batch(load_tiny):
    model = load_tiny()

    async def cancel_then_ask():
        long = asyncio.ensure_future(model.generate(ask("Go.", max_tokens=900)))
        await model.generate(ask("Go.", max_tokens=2))
        long.cancel()
        await model.generate(ask("Go.", max_tokens=20))

    asyncio.run(cancel_then_ask())
    assert len(model.engine.batch.lengths) <= 1
    assert max(model.engine.batch.lengths, default=0) < 60


def test_weights_trained_again_in_place_are_another_model(tmp_path):
    revisions = {
        LocalModel.load(str(save_tiny_model("llava", tmp_path, seed))).settings["revision"] for seed in (0, 1)
    }
    assert len(revisions) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "as an image-text model"),
        ({"dtype": "int3"}, "Unknown dtype"),
        ({"device": "tpu"}, "Unknown device"),
    ],
)
def test_what_cannot_load_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        LocalModel.load(str(tmp_path), **options)
