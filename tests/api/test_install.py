"""The built package, as a user installs it."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support.server import MockServer

pytestmark = pytest.mark.installs


def test_the_base_install_has_no_torch_and_runs_on_a_remote_model(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, Path(__file__).parents[2]], check=True)
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / "bin" / "python"
    subprocess.run([python, *pip[1:], "install", "--no-compile", *tmp_path.glob("*.whl")], check=True)

    def run(*arguments):
        return subprocess.run([python, *arguments], cwd=tmp_path, capture_output=True, text=True)

    assert run("-c", "import torch").returncode == 1
    assert run("-c", "from mindseye.integrations.server.page import *; render_page()").returncode == 0
    command = ["-m", "mindseye", "eval", "demo", "--limit", "2"]
    with MockServer() as server:
        done = run(*command, "-m", "openai/mock", "--base-url", server.url, "--out", "run", "--json")
    assert json.loads(done.stdout)["strategies"]["caption"]["n"] == 2
    assert "Verdict" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    refused = run(*command)
    assert refused.returncode == 2 and "'local' extra" in refused.stderr
