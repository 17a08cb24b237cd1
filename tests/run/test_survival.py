"""Whatever interrupts `mindseye eval`, the same command ends with the results of an undisturbed run."""

import json
import multiprocessing
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter

import PIL.Image
import pytest
from support.cli import mindseye
from support.server import HANG, MockServer, completion, failure, flaky

ITEMS, CALLS_AN_ITEM = 40, 3
CONCURRENCY = 4
KEY = "sk-test-0123456789abcdef"


def answer(asked):
    """It depends on every word and pixel, so a reply saved under the wrong call would show."""
    number = zlib.crc32(json.dumps(asked.body).encode())
    return f"I see {number}. {'Hmm. ' * (number % 5)}Answer: {'AB'[number % 2]}"


class Run:
    def __init__(self, folder, server):
        self.server, self.data, self.out = server, folder / "items.jsonl", folder / "run"
        with self.data.open("w") as items:
            for number in range(ITEMS):
                PIL.Image.new("RGB", (16, 16), (number, 0, 0)).save(folder / f"{number}.png")
                item = {"id": f"q{number}", "question": f"Is it q{number}?", "images": [f"{number}.png"]}
                print(json.dumps(item | {"choices": ["yes", "no"], "answer": "A"}), file=items)

    def arguments(self, *flags):
        where = ("--base-url", self.server.url, "--out", self.out, "--concurrency", CONCURRENCY)
        words = ("eval", self.data, "-m", "openai/m", "-s", "direct,caption", "--json", *where, *flags)
        return list(map(str, words))

    def __call__(self, *flags):
        return mindseye(*self.arguments(*flags))

    def start(self, *wrapper, **options):
        command = [*wrapper, sys.executable, "-m", "mindseye", *self.arguments()]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def wait_for_requests(self, count):
        deadline = time.monotonic() + 120
        while len(self.server.requests) < count:
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def finish(self):
        """The summary and the exported rows, once the server is healthy."""
        self.server.script, self.server.latency = answer, 0
        done = self()
        assert done.code == 0, done.err
        summary = {name: done.json()[name] for name in ("strategies", "comparisons")}
        return timeless([summary, mindseye("export", self.out).rows()])


def timeless(value):
    if isinstance(value, dict):
        return {name: timeless(inner) for name, inner in value.items() if "seconds" not in name}
    return list(map(timeless, value)) if isinstance(value, list) else value


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with MockServer() as server:
        results = Run(tmp_path_factory.mktemp("undisturbed"), server).finish()
    assert len(server.requests) == ITEMS * CALLS_AN_ITEM
    assert {row["correct"] for row in results[1]} == {True, False}
    return results


@pytest.fixture
def run(tmp_path):
    with MockServer(answer) as server:
        yield Run(tmp_path, server)


def test_ten_kills_against_a_server_that_fails_a_fifth_of_requests(run, undisturbed):
    answered = []
    run.server.script = flaky(lambda asked: answered.append(asked) or answer(asked), 0.2)
    # Forking from a process that has the imports done spares ten start-ups.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["mindseye.cli.main", "mindseye.api.evaluation", "mindseye.models.remote"]
    )
    chance = random.Random(0)
    for kill in range(10):
        process = processes.Process(target=mindseye, args=run.arguments("--timeout", 0.5))
        process.start()
        if kill >= 2:  # The first kills fall while the folder is being made or opened.
            run.wait_for_requests(len(run.server.requests) + chance.randint(3, 12))
        time.sleep(chance.uniform(0, 0.02 if kill >= 2 else 0.2))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    assert any(run("--timeout", 0.5).code == 0 for _ in range(4))
    asked_so_far = len(run.server.requests)
    assert run.finish() == undisturbed
    assert len(run.server.requests) == asked_so_far
    assert len(answered) <= ITEMS * CALLS_AN_ITEM + 10 * CONCURRENCY


def test_ctrl_c_ends_at_once_and_keeps_every_finished_call(run, undisturbed):
    run.server.script = lambda asked: HANG if len(run.server.requests) > 30 else answer(asked)
    process = run.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    run.wait_for_requests(30 + CONCURRENCY)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert process.returncode == 130
    [said] = [line for line in err.splitlines() if not line.startswith(("WARNING", "Answering"))]
    assert said.startswith("Interrupted")
    assert run.finish() == undisturbed
    assert len(run.server.requests) == ITEMS * CALLS_AN_ITEM + CONCURRENCY


def test_a_rerun_retries_exactly_the_errors(run, undisturbed):
    def script(asked):
        return failure(500) if "q7?" in asked.text and "I see" in asked.text else answer(asked)

    run.server.script = script
    first = run()
    assert first.code == 1
    assert [row["errors"] for row in first.json()["strategies"].values()] == [0, 1]
    run.server.requests.clear()
    assert run.finish() == undisturbed
    [retried] = run.server.requests
    assert script(retried) == failure(500)


def test_a_server_that_always_fails_gives_errors_and_no_accuracy(run):
    run.server.script = failure(500)
    done = run("--limit", 2)
    assert done.code == 1
    assert [(row["errors"], row["accuracy"]) for row in done.json()["strategies"].values()] == [(2, None)] * 2


def test_a_server_that_dies_midway_stops_the_run(run, undisturbed):
    run.server.script = lambda asked: failure(503) if len(run.server.requests) > 30 else answer(asked)
    stopped = run()
    assert stopped.code == 1
    assert "fails even a trivial request" in stopped.err
    assert len(run.server.requests) < 100
    assert run.finish() == undisturbed


def test_the_cap_stops_the_run_and_no_call_is_paid_twice(run):
    capped = run("--price-input", 1000, "--price-output", 0, "--max-cost", 3)
    spent = sum(100 + len(asked.text.split()) for asked in run.server.requests) / 1000
    assert capped.code == 1
    assert "--max-cost 3" in capped.err
    assert 3 <= spent < 3 + CONCURRENCY * 0.15
    run.finish()
    assert len(run.server.requests) == ITEMS * CALLS_AN_ITEM


def test_the_cap_refuses_a_server_that_reports_no_usage(run):
    run.server.script = completion("A")
    assert "did not report" in run("--price-input", 1, "--price-output", 1, "--max-cost", 3).err
    assert len(run.server.requests) <= CONCURRENCY


def test_a_full_disk_gives_a_message_and_loses_no_paid_call(run, undisturbed):
    run.out.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=1500k small "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, run.out]).returncode:
        pytest.skip("a small private disk cannot be made here")
    process = run.start(*private, f'{mount} && "$@"; cp -r "$0" "$0.kept"', run.out)
    _, err = process.communicate(timeout=120)
    assert "disk is full" in err and "Traceback" not in err
    assert 0 < len(run.server.requests) < ITEMS * CALLS_AN_ITEM
    run.out = run.out.with_suffix(".kept")
    assert run.finish() == undisturbed
    assert len(run.server.requests) == ITEMS * CALLS_AN_ITEM


def test_a_failed_write_gives_a_message_and_loses_nothing_that_was_saved(run, undisturbed):
    process = run.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000)))
    _, err = process.communicate(timeout=120)
    assert process.returncode in (1, 2)
    assert "Free some disk space" in err and "Traceback" not in err
    assert 0 < len(run.server.requests) < ITEMS * CALLS_AN_ITEM
    assert run.finish() == undisturbed
    # Each item under way, one spare among them, may lose a call of each of its two strategies.
    assert len(run.server.requests) <= ITEMS * CALLS_AN_ITEM + 2 * (CONCURRENCY + 1)


def test_a_second_process_is_turned_away_but_may_read(run, undisturbed):
    go_on = threading.Event()
    run.server.script = lambda asked: (len(run.server.requests) < 20 or go_on.wait(120)) and answer(asked)
    first = run.start()
    run.wait_for_requests(20)
    second, reader = run(), mindseye("export", run.out)
    go_on.set()
    first.communicate(timeout=120)
    assert (first.returncode, second.code, reader.code) == (0, 2, 0)
    assert "Another process is writing" in second.err
    assert reader.rows()
    assert run.finish() == undisturbed
    assert set(Counter(json.dumps(asked.body) for asked in run.server.requests).values()) == {1}


def test_another_port_is_named_as_a_changed_setting(run):
    run("--limit", 1)
    with MockServer(answer) as other:
        refused = run("--limit", 1, "--base-url", other.url)
    assert (refused.code, other.requests) == (2, [])
    assert f'base_url was "{run.server.url}" and is now "{other.url}"' in refused.err


def test_no_credential_reaches_the_folder_or_the_terminal(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    run.server.script = lambda asked: failure(400, f"{KEY} {asked.path}") if "q1?" in asked.text else "A"
    done = run("--base-url", run.server.url.replace("//", "//ada:hunter2@") + "?token=t0ken")
    assert done.code == 1
    written = b"".join(path.read_bytes() for path in run.out.rglob("*") if path.is_file())
    everything = written + (done.out + done.err).encode()
    assert [secret for secret in (KEY, "hunter2", "t0ken") if secret.encode() in everything] == []
