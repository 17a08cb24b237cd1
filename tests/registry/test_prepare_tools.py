import json
import subprocess
import sys

import pytest
from support.thinking import call, prepared

from mindseye.errors import InputError

TOOL_FILE = '''
from neighbour import sqrt

async def strategy(problem, session): ...

def root(number: float) -> str:
    """Take a square root."""
    return _show(sqrt(number))

def _show(number):
    return f"{number:g}"
'''

WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
from support.thinking import prepared
tools, left_out = prepared("edit")
try:
    prepared("zoom")
except Exception as error:
    print(json.dumps([list(tools), list(left_out), str(error)]))
"""


def test_strategies_with_no_tools_load_none():
    assert prepared("direct,caption:blank") == ({}, {})


def test_without_the_local_extra_edit_goes_on_and_zoom_names_it(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH],
        cwd=pytestconfig.rootpath / "tests",
        capture_output=True,
        text=True,
    )
    tools, left_out, refusal = json.loads(done.stdout)
    assert (tools, left_out) == (["zoom", "tile", "overlay", "read"], ["detect", "segment", "depth"])
    assert "'local' extra" in refusal
    assert done.stderr.count("is left out") == 3


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("imagine", {}, "needs an image generator"),
        ("adaptive(then=imagine):blank", {}, "needs an image generator"),
        ("imagine", {"generator": "dalle"}, "Unknown generator"),
        ("imagine", {"generator": "openai/x", "generator_base_url": "nowhere"}, "--generator-base-url"),
        ("edit(menu=[zoom,tyle])", {}, "Did you mean 'tile'"),
    ],
)
def test_a_missing_tool_is_refused_before_the_run(spec, options, message):
    with pytest.raises(InputError, match=message):
        prepared(spec, **options)


def test_a_files_own_public_functions_are_tools_and_an_edit_changes_their_settings(tmp_path):
    path = tmp_path / "tools.py"
    path.write_text(TOOL_FILE)
    (tmp_path / "neighbour.py").write_text("from math import sqrt")
    tools, _ = prepared("edit(menu=root)", files=[path])
    assert list(tools) == ["root"]
    assert call(tools["root"], number=9).text == "3"
    path.write_text(TOOL_FILE.replace(":g", ":.1f"))
    assert prepared("edit(menu=root)", files=[path])[0]["root"].settings != tools["root"].settings
