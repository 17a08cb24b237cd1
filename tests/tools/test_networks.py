"""The neural tools through their real libraries, on random weights."""

import json
import shutil
from enum import StrEnum
from pathlib import Path

import numpy as np
import pytest
from support.thinking import call, prepared, question, scene, trace_of

from mindseye.core.trace import ToolCall, charge
from mindseye.errors import InputError
from mindseye.testing import ScriptedModel, picture, text_of
from mindseye.tools import marks

IMAGE = scene(at=(10, 10, 40, 30), size=(96, 64))


def tool_named(name, **options):
    return prepared(f"edit(menu={name})", **options)[0][name]


@pytest.mark.parametrize("family", ["owlvit", "owlv2", "grounding-dino"])
@pytest.mark.parametrize("compiled", [False, True])
def test_the_best_box_is_the_one_that_transformers_finds(checkpoint, family, compiled, monkeypatch):
    from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

    if not compiled:
        monkeypatch.setattr("mindseye.models.neural.native.library", lambda: None)
    folder = checkpoint(family)
    found = call(tool_named("detect", detector=folder), IMAGE, objects=["cat", "dog"], min_score=0)
    processor = AutoProcessor.from_pretrained(folder)
    inputs = processor(images=IMAGE.pixels(), text=[["cat", "dog"]], return_tensors="pt")
    outputs = AutoModelForZeroShotObjectDetection.from_pretrained(folder)(**inputs)
    if family == "grounding-dino":
        # Only the words are scored, and not the separators.
        outputs.logits = outputs.logits[..., [1, 3]]
        inputs["input_ids"] = outputs["input_ids"] = inputs.input_ids[:, [1, 3]]
        scores, centres = outputs.logits[0].sigmoid().amax(1), outputs.pred_boxes[0].detach().numpy()
        boxes = np.hstack([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2]) * [
            96,
            64,
            96,
            64,
        ]
    else:
        [plain] = processor.post_process_grounded_object_detection(
            outputs, threshold=0, target_sizes=[(64, 96)]
        )
        scores, boxes = plain["scores"], plain["boxes"].detach().numpy()
    boxes = boxes.clip(0, [96, 64, 96, 64])
    best = (scores.detach().numpy() * (boxes[:, 3] > boxes[:, 1])).argmax()
    assert found.regions[0].score == pytest.approx(scores[best].item(), abs=0.005 if compiled else 1e-4)
    assert found.regions[0].xyxy(96, 64) == pytest.approx(tuple(boxes[best]), abs=0.5 if compiled else 0.05)
    assert found.images[0] != IMAGE and found.usage.flops > 0


@pytest.mark.parametrize("family", ["owlvit", "grounding-dino"])
def test_long_and_odd_phrases_are_read(checkpoint, family):
    tool = tool_named("detect", detector=checkpoint(family))
    assert call(tool, IMAGE, objects=["cat dog? " * 500, "猫", "?"], min_score=0).regions
    assert not call(tool, IMAGE, objects=[" "]).regions


def test_a_cached_encoding_is_charged_in_full_but_only_once_in_a_trace(checkpoint):
    tool = tool_named("detect", detector=checkpoint("owlvit"))
    cold, warm = (call(tool, IMAGE, objects=[name]) for name in ("cat", "dog"))
    [encoding] = cold.shared.values()
    assert warm.usage.flops == cold.usage.flops > encoding.flops > 0
    assert warm.shared == cold.shared
    both = charge(ToolCall(tool="detect", result=result) for result in (cold, warm))
    assert both.flops == 2 * cold.usage.flops - encoding.flops


def test_phrases_are_encoded_once_for_many_images_and_charged_each_time(checkpoint, monkeypatch):
    tool = tool_named("detect", detector=checkpoint("owlvit"))
    first = call(tool, IMAGE, objects=["cat"])
    monkeypatch.setattr("mindseye.tools.networks.detector.Owl._spans", None)
    second = call(tool, scene(at=(50, 20, 80, 40), size=(96, 64)), objects=["cat"])
    assert second.usage.flops == first.usage.flops


def test_segment_numbers_the_masks_of_a_real_sam(checkpoint, monkeypatch):
    tool = tool_named("segment", segmenter=checkpoint("sam"))
    assert not call(tool, IMAGE).images
    for limit in ("MIN_QUALITY", "MIN_STABILITY"):
        monkeypatch.setattr(f"mindseye.tools.networks.segmenter.{limit}", -np.inf)
    result = call(tool, IMAGE)
    assert result.regions and (result.images[0].width, result.images[0].height) == (96, 64)


def test_parts_repeats_and_doubtful_masks_get_no_number():
    from mindseye.tools.networks import segmenter

    logits = np.full((6, 20, 20), -9, dtype=np.float32)
    logits[0, :4, :4] = logits[1, :10, :10] = logits[2, :10, :10] = logits[3, 12:, 12:] = logits[
        4, 12:, :5
    ] = 9
    logits[5, :5, 12:] = 0.5
    masks = segmenter.choose_masks(logits, np.array([1, 1, 1, 1, 0.3, 1]))
    assert [mask.sum() for mask in masks] == [100, 64]
    drawn = marks.draw_masks(picture("white", (200, 200)), masks).pixels()
    assert drawn.getpixel((150, 50)) == (255, 255, 255) != drawn.getpixel((20, 20))


@pytest.mark.parametrize("size", [(96, 64), (2, 600)])
def test_depth_paints_a_map_of_the_images_size(checkpoint, size):
    result = call(tool_named("depth", depth_model=checkpoint("depth")), scene(at=(0, 0, 2, 30), size=size))
    assert result.images[0].pixels().size == size
    assert len(result.images[0].pixels().getcolors(10**6)) > 1 and result.usage.flops > 0


def test_near_is_bright():
    drawn = marks.draw_nearness(picture(size=(2, 1)), np.array([[5.0, 1.0]])).pixels().convert("L")
    assert drawn.getpixel((0, 0)) > 200 > 50 > drawn.getpixel((1, 0))


def test_imagine_with_diffusers_is_seeded(checkpoint):
    tools, _ = prepared("imagine", generator=f"hf/{checkpoint('diffusion')}")
    trace = trace_of("imagine", question(IMAGE), ScriptedModel("a cat"), tools=tools)
    painted = trace.calls[1]
    assert trace.calls[2].request.images == (IMAGE, *painted.result.images)
    assert painted.result.usage.flops > 0
    assert call(tools["generate"], **painted.arguments).images == painted.result.images


def test_a_required_network_of_the_wrong_kind_is_refused(checkpoint):
    with pytest.raises(InputError, match="cannot serve as an object detector"):
        prepared("zoom", detector=checkpoint("sam"))


def test_tools_that_fail_early_or_late_leave_the_menu_with_one_warning_each(checkpoint, tmp_path, caplog):
    no_weights = tmp_path / "sam"
    no_weights.mkdir()
    shutil.copy(Path(checkpoint("sam")) / "config.json", no_weights)
    options = {"detector": checkpoint("owlvit"), "segmenter": str(no_weights), "depth_model": str(tmp_path)}
    tools, left_out = prepared("edit,interleave", **options)
    assert list(left_out) == ["depth"]
    model = ScriptedModel(json.dumps({"actions": [{"tool": "segment"}]}))
    for _ in range(2):
        assert trace_of("edit", question(IMAGE), model, tools=tools).status == "ok"
    assert ["- segment(" in text_of(request) for request in model.requests] == [True] + [False] * 5
    assert list(left_out) == ["depth", "segment"]
    assert caplog.text.count("is left out") == 2


class Side(StrEnum):
    left = "left"


def measure(side: Side, point: tuple[int, int], unit: str | None = None) -> str:
    """Measure."""
    return side.value


@pytest.mark.parametrize(
    "spec", ["edit(max_tokens=40)", "edit(max_tokens=3)", "interleave(rounds=2,max_tokens=60)"]
)
def test_a_local_model_that_writes_noise_still_writes_actions(checkpoint, tmp_path, spec):
    from support.tiny import save_tiny_model

    from mindseye.registry import load_model

    model = load_model(f"hf/{save_tiny_model('llava', tmp_path)}")
    spec = spec.replace("(", "(menu=[zoom,measure],")
    trace = trace_of(spec, question(IMAGE, text="?"), model, tools=prepared(spec, measure)[0])
    assert trace.error is None
    assert not any(
        "JSON form" in thought.text or "bad arguments" in thought.text for thought in trace.thoughts
    )
