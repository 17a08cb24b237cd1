import asyncio
import os
import signal
from collections import defaultdict

import pytest
from support.cli import mindseye as command
from support.contract import CHOICES, IMAGE, OPTIONS, QUESTION, SEED, STRATEGIES, as_from_python
from support.questions import write_questions
from support.server import MockServer

import mindseye
from mindseye.core.model import Traits, traits_of
from mindseye.run.cluster import joining
from mindseye.testing import ScriptedModel, text_of

pytestmark = pytest.mark.usefixtures("cluster")


def logged(log, fatal=None):
    """A model that reads its pixels and notes who answered. The first worker to see `fatal` is killed."""

    async def script(request):
        with log.open("a") as file:
            print(os.getpid(), request.images[0].digest, file=file)
        if fatal and fatal in text_of(request) and not log.with_suffix(".killed").exists():
            log.with_suffix(".killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        await asyncio.sleep(0.3)
        return f"Answer: {'AB'[request.images[0].pixels().getpixel((0, 0))[0] > 100]}"

    return ScriptedModel(script, concurrency=2)


def test_a_run_whose_worker_is_killed_equals_a_run_in_one_process(tmp_path):
    data, log = write_questions(tmp_path, 24), tmp_path / "calls.log"
    options = {"strategies": "direct,caption,caption:swapped", "progress": False}
    model = logged(tmp_path / "alone.log")
    model.concurrency = 24
    alone = mindseye.evaluate(data, model=model, out=tmp_path / "alone", **options)
    spread = mindseye.evaluate(
        data, model=logged(log, "item 12 "), out=tmp_path / "spread", ray=True, ray_workers=2, **options
    )
    assert log.with_suffix(".killed").exists() and spread.summary.errors == 0
    assert spread.rows() == alone.rows() and len({row["prediction"] for row in alone.rows()}) == 2
    workers = defaultdict(set)
    for line in log.read_text().splitlines():
        workers[line.split()[1]].add(int(line.split()[0]))
    assert len(set().union(*workers.values()) - {os.getpid()}) >= 2
    # Only the images that the killed worker had under way were seen by two.
    assert sum(len(seen) > 1 for seen in workers.values()) <= 6


def test_workers_give_the_traces_that_python_gives(tiny_folder, tmp_path):
    name = f"hf/{tiny_folder('idefics3')}"
    IMAGE.pixels().save(tmp_path / "image.png")
    item = {"id": "one", "images": [str(tmp_path / "image.png")], "question": QUESTION, "choices": CHOICES}
    results = mindseye.evaluate(
        [item], model=name, strategies=STRATEGIES, out=tmp_path / "run", ray=True, seed=SEED, **OPTIONS
    )
    traces = (results.trace("one", strategy).model_dump(mode="json") for strategy in STRATEGIES)
    found, expected = as_from_python(traces, name)
    assert found == expected


def test_a_model_on_a_worker_says_which_size_its_boxes_refer_to(tmp_path):
    async def size(problem, session):
        return mindseye.Answer(text=str(traits_of(session.model).seen_size(problem.images[0], (60, 40))))

    model = ScriptedModel()
    model.traits = Traits(seen_size=lambda image, allowed: (image.width, allowed[1] + 2))
    data = write_questions(tmp_path, 1)
    results = mindseye.evaluate(data, model=model, strategies=[size], out=tmp_path / "run", ray=True)
    assert results.trace("q0", "size").answer.text == "(64, 42)"


@pytest.mark.parametrize("flags", [["--ray", "DATA"], ["DATA", "--ray"], ["--ray", "auto", "DATA"]])
def test_the_address_may_be_left_out(tmp_path, flags):
    data = write_questions(tmp_path, 2)
    with MockServer() as server:
        model = ["-m", "openai/mock", "--base-url", server.url, "--out", tmp_path / "run", "--json"]
        done = command("eval", "-s", "direct", *model, *(data if flag == "DATA" else flag for flag in flags))
    assert (done.code, done.json()["strategies"]["direct"]["correct"]) == (0, 2)


def test_a_model_that_workers_cannot_load_is_named(tmp_path):
    refused = command("eval", write_questions(tmp_path, 2), "-s", "direct", "-m", "nowhere", "--ray")
    assert (
        refused.code == 2
        and "Error: Unknown model 'nowhere'" in refused.err
        and "Traceback" not in refused.err
    )


@pytest.mark.parametrize(
    ("workers", "gpus", "shares"),
    [
        (None, True, [(4, 1), (4, 1)]),
        (None, False, [(8, 0), (3, 0)]),
        (3, True, [(2, 0.5), (2, 0.5), (4, 1)]),
        (1, False, [(8, 0)]),
    ],
)
def test_workers_share_out_gpus_or_else_machines(monkeypatch, workers, gpus, shares):
    resources = [{"CPU": 8, "GPU": 2}, {"CPU": 3}, {}]
    monkeypatch.setattr(
        joining.ray, "nodes", lambda: [{"Alive": True, "Resources": each} for each in resources]
    )
    assert [tuple(share.values()) for share in joining.shares_of_cluster(workers, wants_gpus=gpus)] == shares
