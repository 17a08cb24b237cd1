import asyncio

import pytest

import mindseye
from mindseye.core.model import Traits
from mindseye.io import progress
from mindseye.run import pacing
from mindseye.testing import ScriptedModel, text_of


@pytest.mark.parametrize(("together", "first_estimate"), [(2, 4), (16, 32), (64, 64)])
def test_a_log_gets_no_estimate_from_the_first_wave(together, first_estimate, monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress.Progress(shown=True).stage("Answering", 100, together) as advance:
        for _ in range(100):
            advance()
    lines = capsys.readouterr().err.splitlines()
    assert lines[first_estimate - 2] == f"Answering {first_estimate - 1}/100"
    assert lines[first_estimate - 1].startswith(f"Answering {first_estimate}/100, time left 0:00:")


def test_a_log_hears_of_the_first_result_at_once(capsys):
    with progress.Progress(shown=True).stage("Answering", 100) as advance:
        advance()
        assert capsys.readouterr().err == "Answering 1/100\n"


@pytest.mark.parametrize(
    ("wants_more", "idle", "most"), [(False, False, 2), (True, False, 6), (False, True, 6)]
)
def test_items_start_in_order_and_only_as_the_model_has_use_for_them(
    wants_more, idle, most, tmp_path, monkeypatch
):
    monkeypatch.setattr(pacing, "SECONDS_BETWEEN_ASKING", 0.001)
    monkeypatch.setattr(pacing, "IDLE", 1e9 if idle else 0)
    under_way, counts, full = set(), [], asyncio.Event()

    async def script(request):
        under_way.add(text_of(request))
        counts.append(len(under_way))
        if len(under_way) == most:
            full.set()
        await full.wait()
        await asyncio.sleep(0.01)
        under_way.remove(text_of(request))
        return "yes"

    model = ScriptedModel(script, concurrency=6)
    model.traits = Traits(wants_more=lambda: wants_more)
    items = [{"question": f"Item {letter}?", "answer": "yes"} for letter in "abcdefghij"]
    mindseye.evaluate(items, model=model, strategies="direct", out=tmp_path)
    assert max(counts) == most
    assert [text_of(one).split("Item ")[1][0] for one in model.requests] == list("abcdefghij")
