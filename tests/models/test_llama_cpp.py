"""Against llama.cpp's server. Set LLAMA_CPP to its source folder, built into `build`."""

import json
import os

import PIL.Image
import pytest
from support.local import ask, together
from support.real_servers import llama_cpp
from support.serving import serving

import mindseye

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif("LLAMA_CPP" not in os.environ, reason="LLAMA_CPP names no build of llama.cpp"),
]
COLOURS, QUESTION = ["red", "blue"], "What colour is the image?"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with llama_cpp(os.environ["LLAMA_CPP"], tmp_path_factory.mktemp("gguf"), "q8_0", "-c", 8192) as url:
        yield mindseye.load_model("openai/smolvlm", base_url=url, concurrency=2)


def plain(colour):
    return PIL.Image.new("RGB", (64, 64), colour)


def items(**more):
    return [{"question": QUESTION, "images": [plain(colour)], "answer": colour, **more} for colour in COLOURS]


def test_only_the_pixels_make_both_right_and_answers_have_a_confidence(model, tmp_path):
    run = mindseye.evaluate(
        items(choices=COLOURS), model=model, strategies="direct", max_tokens=12, out=tmp_path
    )
    assert [(row["correct"], 0 < row["confidence"] <= 1) for row in run.rows()] == [(True, True)] * 2


def test_a_schema_is_kept(model):
    schema = {"type": "object", "properties": {"colour": {"enum": ["teal", "ochre"]}}, "required": ["colour"]}
    [reply] = together(model, ask("Name a colour.", json_schema=schema, max_tokens=64, ignore_eos=False))
    assert json.loads(reply.text)["colour"] in ("teal", "ochre")


def test_samples_differ_and_a_seed_repeats(model):
    def sample(seed):
        return together(model, ask("Tell a story.", temperature=1, seed=seed, max_tokens=8))[0].text

    assert len({sample(seed) for seed in range(4)}) > 2 and sample(9) == sample(9)


def test_it_serves_as_a_judge(model, tmp_path):
    replies = tmp_path / "replies.jsonl"
    reply = {"id": "1", "question": QUESTION, "answer": "red", "response": "Ruby."}
    replies.write_text(json.dumps(reply))
    summary = mindseye.grade(replies, tmp_path / "run", judge=model).summary
    [graded] = summary.strategies.values()
    assert graded.judge_cost["calls"] == 1 and graded.judge_cost["output_tokens"] > 0
    # A model this small may not follow the instruction, and its reply must then not pass for a verdict.
    assert graded.judged == 1 or "gave no verdict" in "".join(summary.error_messages)


def test_the_page_of_serve_answers_through_it(model, browser, tmp_path):
    plain("blue").save(tmp_path / "blue.png")
    with serving(model, "direct", max_tokens=12) as client:
        page = browser.new_page()
        page.goto(str(client.base_url).removesuffix("v1/"))
        page.set_input_files("#files", tmp_path / "blue.png")
        page.wait_for_selector("#shown img")
        page.fill("#question", QUESTION)
        page.click("#ask")
        page.wait_for_selector(".chip:text-is('done')")
        assert "blue" in page.inner_text(".prediction").lower()
