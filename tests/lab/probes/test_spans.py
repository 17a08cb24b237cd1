"""Spans, patches and the small parts around them."""

import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.tiny import TEMPLATE

from mindseye.core.image import Image
from mindseye.core.model import Message, Request
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.errors import InputError, ModelError
from mindseye.lab.probes.findings import Findings, Probed
from mindseye.lab.probes.knockout import random_control
from mindseye.lab.probes.means import mean_interval, summarise
from mindseye.lab.probes.measuring import measure
from mindseye.lab.probes.plans import Attention, Knockout, Measured
from mindseye.lab.probes.transcript import transcribe
from mindseye.session.prompts import REASONING_START
from mindseye.strategies.ablations import ablate
from mindseye.strategies.baselines import Direct
from mindseye.strategies.diagnostics import Given

TRIMMING = "{% for m in messages %}<<{% for p in m.content if p.type == 'image' %}<image>\n{% endfor %}"
TRIMMING += "{% for p in m.content if p.type == 'text' %}{{ p.text | trim }} {% endfor %}{% endfor %}>>"


def spelled(model, transcript, places):
    if isinstance(places, str):
        places = transcript.mask(places).nonzero().flatten().tolist()
    text = model.internals.chat.processor.tokenizer.decode([transcript.tokens.ids[place] for place in places])
    return text.replace("\u200b", "")


def answering(*, reply):
    """The trace, with the reply that a model might have written."""

    def change(trace):
        last = trace.calls[-1]
        last = last.model_copy(update={"reply": last.reply.model_copy(update=reply)})
        return trace.model_copy(update={"calls": (*trace.calls[:-1], last)})

    return change


def test_each_span_spells_its_own_text(model, noise, run):
    # The question holds a thought's very words, an image mark, and the first marker's character.
    question = "Given: é <image> \ue000?"
    problem = Problem(
        question=question,
        images=(noise(0), noise(1)),
        choices=("a", "b"),
        given=(noise(0), "é", "é", "<image>"),
    )
    trace = answering(reply={"text": " look <image> up."})(run(model, Given(), problem))
    transcript = transcribe(model.internals, problem, trace)
    assert spelled(model, transcript, "question") == f"Question: {question}\nChoices:\nA. a\nB. b"
    assert spelled(model, transcript, "reasoning") == f" {REASONING_START} look <image> up."
    assert spelled(model, transcript, "answer") == "\nAnswer: "
    texts = [spelled(model, transcript, thought.text) for thought in transcript.thoughts]
    assert texts == ["Given (image 3).", "Given: é", "Given: é", "Given: <image>"]
    one = len(transcript.tokens.images[0].encoded.features)
    assert (
        spelled(model, transcript, "image")
        == model.internals.vocabulary.spell([model.network.config.image_token_id]) * 2 * one
    )
    assert transcript.thoughts[0].picture == transcript.tokens.images[2].places
    bare = transcribe(model.internals, problem, trace, with_thoughts=False)
    assert bare.request.images == problem.images
    for span in ("question", "reasoning", "answer", "image"):
        assert spelled(model, bare, span) == spelled(model, transcript, span)
    assert "Given" not in spelled(model, bare, "rest")


def test_answers_at_once_and_written_answers(model_of, noise, run):
    model, problem = model_of("llava"), Problem(question="What?", images=(noise(0),))
    trace = answering(reply={"closing_text": "a cat"})(run(model, Direct(), problem))
    transcript = transcribe(model.internals, problem, trace)
    assert (spelled(model, transcript, "reasoning"), spelled(model, transcript, "answer")) == (
        "",
        " Answer: a ca",
    )
    assert model.internals.vocabulary.decode(transcript.written) == " a cat"
    assert spelled(model, transcript, [transcript.last]) == ":"
    trace = answering(reply={"text": "Fur. Answer: cat"})(run(model, Direct(), problem, answer_by="text"))
    transcript = transcribe(model.internals, problem, trace)
    assert spelled(model, transcript, "reasoning") == " Fur. "
    assert model.internals.vocabulary.decode(transcript.written) == " cat"


def test_the_stored_probability_is_rebuilt(model, noise, run):
    problem = Problem(question="Which?", images=(noise(0),), choices=("x", "y"))
    values = measure(model.internals, Attention(), problem, run(model, Direct(), problem)).values
    assert values["replay_gap"] < 1e-4
    assert values["summary"]["image_change"] == pytest.approx(0, abs=1e-6)


def test_a_thought_alone_and_one_that_the_trace_does_not_hold(model_of, noise, run):
    model, problem = model_of("idefics3"), Problem(question="What?", images=(noise(0),), given=(noise(1),))
    counts = transcribe(
        model.internals, problem, run(model, ablate(Given(), ["thought-only"]), problem)
    ).counts()
    assert counts["image"] == 0 < counts["thought"]

    async def unlisted(problem, session):
        session.note(Thought(kind="note", text="never shown"))
        return await session.answer(problem, [Thought(kind="working", text="1 + 1")])

    transcript = transcribe(model.internals, problem, run(model, unlisted, problem))
    assert spelled(model, transcript, "thought") == "Working: 1 + 1"


def test_a_prompt_of_a_strategys_own_under_other_templates(model_of, noise, run, monkeypatch):
    async def own(problem, session):
        thought = session.note(Thought(kind="hint", text="What", images=(noise(1),)))
        turns = [
            Message(parts=(f"  {problem.question}", *problem.images)),
            Message(role="assistant", parts=("I see. What \n", *thought.images)),
        ]
        return Answer(text=(await session.generate(turns, max_tokens=1)).text)

    model, problem = model_of("llava"), Problem(question="What?", images=(noise(0),))
    for template in (TEMPLATE, TRIMMING, None):
        monkeypatch.setattr(model.internals.chat.processor, "chat_template", template)
        trace = run(model, own, problem)
        transcript = transcribe(model.internals, problem, trace)
        assert spelled(model, transcript, "question") == "What?"
        [hint] = transcript.thoughts
        assert (spelled(model, transcript, hint.text), hint.picture) == (
            "What",
            transcript.tokens.images[1].places,
        )
        assert hint.text[0] > transcript.mask("question").nonzero().max()
    monkeypatch.setattr(model.internals.chat.processor, "chat_template", "<image><image>")
    with pytest.raises(ModelError, match="drops or rewrites"):
        transcribe(model.internals, problem, trace)


@pytest.mark.parametrize(
    ("size", "spot"), [((96, 64), (0.42, 0.87)), ((32, 64), (0.8, 0.3)), ((32, 32), (0.1, 0.6))]
)
def test_a_patch_is_drawn_where_its_pixels_are(model, size, spot, monkeypatch):
    """With the vision tower's attention silenced, a dot changes only the tokens that cover it."""
    internals = set(model.network.get_decoder().modules())
    towers = [
        module
        for module in model.network.modules()
        if type(module).__name__.endswith("Attention") and module not in internals
    ]
    silence = [
        tower.register_forward_hook(
            lambda _, __, out: (0 * out[0], None) if isinstance(out, tuple) else 0 * out
        )
        for tower in towers
    ]
    canvas = PIL.Image.new("RGB", size, "#345678")
    blank = Image.open(canvas)
    x, y = int(spot[0] * size[0]), int(spot[1] * size[1])
    canvas.paste("white", (x - 1, y - 1, x + 1, y + 1))
    try:
        before, after = (
            model.internals.embed(Request(messages=(Message(parts=(image,)),)))
            for image in (blank, Image.open(canvas))
        )
    finally:
        for hook in silence:
            hook.remove()
    moved = (after.embeddings - before.embeddings)[0].norm(dim=1)
    found = after.images[0].attention_map(moved)
    heat = np.array(found.rows)
    assert heat.sum() == pytest.approx(moved.sum().item(), rel=1e-5)
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    left, top, right, bottom = found.window
    assert int((spot[0] - left) / (right - left) * heat.shape[1]) == column
    assert int((spot[1] - top) / (bottom - top) * heat.shape[0]) == row


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=2, max_size=30), st.integers(0, 99))
def test_the_control_blocks_as_many_earlier_tokens_and_spares_the_source(roles, seed):
    sources, readers = torch.tensor(roles).T
    blocked = (readers[:, None] & sources).tril(-1)
    control = random_control(blocked, sources, torch.Generator().manual_seed(seed))
    assert torch.equal(control.sum(1), blocked.sum(1))
    assert not control.triu().any()
    for row in range(1, len(roles)):
        others, wanted = int((~sources[1:row]).sum()), int(blocked[row].sum())
        assert (control[row, 1:] & ~sources[1:]).sum() == min(others, wanted)


def test_layers_are_read_or_refused():
    read = []

    @given(
        st.text(alphabet="0123456789-al x²", max_size=6)
        | st.from_regex(r"[0-3]?[0-9](-[0-3][0-9])?", fullmatch=True)
    )
    def reads(text):
        try:
            [window] = Knockout(layers=(text,)).windows(32)
        except InputError as error:
            assert text in str(error)
        else:
            assert 0 <= window[0] <= window[-1] < 32
            read.append(text)

    reads()
    assert len(read) >= 10


def test_a_sweep_covers_every_layer_once_and_then_all():
    assert Knockout(window=4).windows(10) == [range(4), range(4, 8), range(8, 10), range(10)]


def test_intervals_cover_the_mean_of_clustered_items():
    chance, labels = np.random.default_rng(0), np.arange(60) // 3
    samples = (chance.normal(size=20)[labels] + 0.2 * chance.normal(size=60) for _ in range(1000))
    covered = [low < 0 < high for low, high in (mean_interval(sample, labels) for sample in samples)]
    assert 0.93 < np.mean(covered) < 0.97


def test_means_leave_out_missing_values_and_flips_get_a_binomial_interval():
    items = [{"name": "a", "rows": [value], "flipped": False, "none": None} for value in (1.0, None, 3.0)]
    means, low, high = summarise(items, np.arange(3))
    assert means == {"name": "a", "rows": [2.0], "flipped": 0, "none": None}
    assert (low["rows"][0], high["rows"][0]) == pytest.approx((-10.706, 14.706), abs=1e-3)
    assert low["flipped"] == 0 < high["flipped"]


def test_the_interval_of_a_share_stays_within_its_range_and_that_of_a_change_need_not():
    measured = [Measured(values={"summary": {"image": one, "image_change": one}}) for one in (0.01, 0.6)]
    items = [Probed(str(number), one, ()) for number, one in enumerate(measured)]
    findings = Findings(Attention(), "model", "caption", items, {})
    assert findings.at("summary", "image")[1:] == (0, 1) and findings.at("summary", "image_change")[1] < 0
