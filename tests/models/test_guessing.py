"""Tokens that are guessed ahead change how many steps a reply takes, and nothing else."""

import random

import pytest
import torch
from support.local import ask, assert_plain_logits, mixed_requests, noise, one, together

from mindseye.models.local import LocalModel
from mindseye.models.local.engine import LONG_REPLY
from mindseye.models.local.guessing import Guesser
from mindseye.models.local.prompt import Piece


def test_a_guess_goes_on_from_the_longest_match_in_the_text():
    guesser = Guesser([Piece("", [7, 8, 9], image=object()), Piece("", [1, 2, 3, 4, 2, 5, 6, 60_000], None)])
    assert guesser.after([2], 2) == [3, 4]
    assert guesser.after([4, 2], 9) == [5, 6, 60_000]
    assert guesser.after([7], 9) == guesser.after([2], -1) == guesser.after([0, 0, 0, 2], 9) == []


@pytest.mark.parametrize(
    ("architecture", "dtype"), [("idefics3", "bfloat16"), ("qwen3_vl", "float32"), ("gemma3", "float32")]
)
def test_right_and_wrong_guesses_give_the_same_replies(architecture, dtype, tiny_folder, seen, monkeypatch):
    folder, requests, chance = tiny_folder(architecture), mixed_requests()[2:5], random.Random(0)
    model, steps = LocalModel.load(str(folder), dtype=dtype), []
    step = model.engine.batch.step
    monkeypatch.setattr(model.engine.batch, "step", lambda fed: (steps.append(fed), step(fed))[1])
    monkeypatch.setattr(Guesser, "after", lambda *_: [])
    plain = [one(model, request).text for request in requests]
    unguessed, written = len(steps), [list(fed) for *_, fed in seen]

    def mostly_right(_, so_far, most):
        whole = next(tokens for tokens in written if tokens[: len(so_far)] == so_far)
        return [token if chance.random() < 0.8 else 5 for token in whole[len(so_far) :][:6]]

    monkeypatch.setattr(Guesser, "after", mostly_right)
    assert [one(model, request).text for request in requests] == plain
    assert len(steps) - unguessed < 0.6 * unguessed
    assert [reply.text for reply in together(model, *requests)] == plain
    if dtype == "float32":
        assert_plain_logits(folder, seen)
    elif model.engine._decoder.compiled:
        logits = [torch.stack(each) for _, each, _ in seen]
        torch.testing.assert_close(logits[:3], logits[3:6], atol=1e-5, rtol=0)


def test_the_engine_wants_more_items_when_writing_at_length(load_tiny, monkeypatch):
    model, wanted = load_tiny(), []
    step = model.engine.batch.step
    monkeypatch.setattr(Guesser, "after", lambda *_: [])
    monkeypatch.setattr(
        model.engine.batch, "step", lambda fed: (wanted.append(model.traits.wants_more()), step(fed))[1]
    )
    one(model, ask(noise(1), "Look.", max_tokens=LONG_REPLY + 4))
    assert wanted == [False] * LONG_REPLY + [True] * 3
