"""Against llama.cpp's server. Set LLAMA_CPP to its source folder, built into `build`."""

import json
import os

import httpx2
import PIL.Image
import pytest
from support.local import ask, together
from support.real_servers import llama_cpp
from support.server import MockServer, Raw
from support.serving import serving
from support.thinking import scene

import mindseye

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif("LLAMA_CPP" not in os.environ, reason="LLAMA_CPP names no build of llama.cpp"),
]
COLOURS, QUESTION = ["red", "blue"], "What colour is the image?"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with llama_cpp(os.environ["LLAMA_CPP"], tmp_path_factory.mktemp("gguf"), "q8_0", "-c", 8192) as url:
        yield url


@pytest.fixture(params=[True, False], ids=["as it is", "without logprobs"])
def gives_logprobs(request):
    return request.param


@pytest.fixture
def proxy(address, gives_logprobs):
    """It passes each request on, and takes the log-probabilities out as many hosted APIs do."""

    def forward(asked):
        body = {name: one for name, one in asked.body.items() if gives_logprobs or "logprobs" not in name}
        reply = httpx2.post(f"{address}/chat/completions", json=body, timeout=120, trust_env=False)
        return Raw(reply.content, reply.status_code)

    with MockServer(forward) as server:
        yield server


@pytest.fixture
def model(proxy):
    return mindseye.load_model("openai/smolvlm", base_url=proxy.url, concurrency=2)


def plain(colour):
    return PIL.Image.new("RGB", (64, 64), colour)


def items(**more):
    return [{"question": QUESTION, "images": [plain(colour)], "answer": colour, **more} for colour in COLOURS]


def test_only_the_pixels_make_both_right_and_a_missing_confidence_is_named_once(
    model, proxy, gives_logprobs, tmp_path, caplog
):
    strategies = "direct,adaptive(then=cot,threshold=0.01)"
    run = mindseye.evaluate(
        items(choices=COLOURS), model=model, strategies=strategies, max_tokens=12, out=tmp_path
    )
    assert [(row["correct"], bool(row["confidence"])) for row in run.rows()] == [(True, gives_logprobs)] * 4
    assert (len(proxy.requests), caplog.text.count("no confidence")) == (2, not gives_logprobs)


def test_search_makes_trials_only_where_it_can_compare_them(model, proxy, gives_logprobs):
    street = scene(at=(160, 60, 700, 600), size=(1200, 900))
    options = {"model": model, "strategy": "search(budget=4,threshold=1)", "max_tokens": 8, "image_size": 512}
    result = mindseye.ask(street, "What colour is the square?", **options)
    answers = [asked for asked in proxy.requests if "Someone asks" not in asked.text]
    assert "red" in result.answer.lower()
    assert any("yes or no" in thought.text for thought in result.thoughts) != gives_logprobs
    if gives_logprobs:
        assert len(proxy.requests) - len(answers) == 4
    else:
        assert len(answers) == 1


def test_tools_that_the_template_leaves_out_are_offered_in_words(model, proxy, caplog):
    result = mindseye.ask(plain("red"), QUESTION, model=model, strategy="call-tools(menu=zoom)", max_tokens=8)
    assert result.trace.error is None and caplog.text.count("offered in words") == 1
    assert '"name": "zoom"' in proxy.requests[-1].text


def test_a_long_prompt_from_its_cache_is_not_taken_for_a_cut_one(model, proxy):
    long = ask("The ship left at dawn. " * 100, max_tokens=1)
    first, again = (together(model, long)[0].usage for _ in range(2))
    assert first.input_tokens == again.input_tokens > 500 and again.cached_tokens > 500
    assert len(proxy.requests) == 2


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
