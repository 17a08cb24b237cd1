"""examples/visual-thoughts.toml as it is, against a mock, on generated items."""

import csv
import tomllib
from statistics import fmean
from types import SimpleNamespace

import pytest
from support.cli import mindseye as command
from support.server import MockServer
from support.table_one import EXAMPLE, OTHER_PART, mock, write_benchmarks

from mindseye.tools.lazy import Lazy

PARTS = {
    "MMVP": "mmvp",
    "V*Bench position": "relative_position",
    "V*Bench attributes": "direct_attributes",
    **{f"M3CoT {kind}": f"{kind}-commonsense" for kind in ("physical", "social", "temporal")},
    **{f"CoMT {kind}": kind for kind in ("deletion", "selection", "update")},
}
ROWS = ["cot", "caption", "scene-graph", "edit", "imagine"]
SIZE = 2


def right_answers(strategy, part):
    """No two rows and no two columns are alike."""
    row, column = ROWS.index(strategy), list(PARTS.values()).index(part)
    return [column % 3, column // 3, (column + 1) % 3, min(column, 2), 2][row]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    async def unchecked(self):
        """The mock asks for no network, and looking for one would need the hub."""

    root = tmp_path_factory.mktemp("table")
    write_benchmarks(root, SIZE)
    script = mock(lambda strategy, part, place: place < right_answers(strategy, part))
    with MockServer(script) as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setenv("OPENAI_BASE_URL", server.url)
        patch.setenv("OPENAI_API_KEY", "none")
        patch.setattr(Lazy, "check", unchecked)
        priced = command("study", EXAMPLE, "--out", "out", "--dry-run", "--json").json()
        untouched = not server.requests and not (root / "out").exists()
        done = command("study", EXAMPLE, "--out", "out")
        requests = list(server.requests)
        other = command("study", EXAMPLE, "--out", "other", "-m", "openai/mine", "-s", "cot", "--limit", 1)
    return SimpleNamespace(**locals(), out=root / "out")


def test_each_cell_is_its_part_s_and_its_strategy_s(ran):
    assert ran.done.code == 0 and not any(OTHER_PART in one.text for one in ran.requests)
    with (ran.out / "study.csv").open(encoding="utf-8-sig") as file:
        cells = {(row["strategy"], row["data"]): row for row in csv.DictReader(file)}
    assert list(cells) == [(strategy, data) for strategy in ROWS for data in [*PARTS, "mean"]]
    for strategy in ROWS:
        scores = [right_answers(strategy, part) / SIZE for part in PARTS.values()]
        for data, score in zip([*PARTS, "mean"], [*scores, fmean(scores)], strict=True):
            low, found, high = (float(cells[strategy, data][name]) for name in ("low", "score", "high"))
            assert found == pytest.approx(score) and low <= found <= high and high - low > 0.1
    corners = [cells[key] for key in (("cot", "MMVP"), ("edit", "CoMT update"), ("imagine", "mean"))]
    assert [float(one["published"]) for one in corners] == [0.7433, 0.5, 0.6246]
    assert {one["published_for"] for one in corners} == {"GPT-4o"}


def test_the_dry_run_counts_every_call_and_picture(ran):
    pictures = sum("images" in one.path for one in ran.requests)
    total = ran.priced["total"]
    assert ran.untouched and list(ran.priced["data"]) == list(PARTS)
    assert total["bought_pictures"] == pictures == SIZE * len(PARTS)
    assert total["calls"] >= len(ran.requests) - pictures
    tokens = (2.5 * total["input_tokens"] + 10 * total["output_tokens"]) / 1e6
    assert total["money"] == pytest.approx(tokens + 0.05 * pictures)


@pytest.mark.parametrize("name", ["", "study.html", "study.md", "study.tex"])
def test_every_form_has_the_published_figures_with_their_credit(ran, name):
    text = " ".join(((ran.out / name).read_text("utf-8") if name else ran.done.out).split())
    for words in ("74.33", "63.80", "Cheng et al.", "for GPT-4o.", "DALL-E 3", "temporal", "34.2 to 100.0"):
        assert words in text
    assert "LLaVA" not in text and str(ran.root) not in text


def test_another_model_is_not_given_the_paper_s_figures(ran):
    assert "The source has none for openai/mine" in " ".join(ran.other.out.split())
    with (ran.root / "other/study.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert all(bool(row["published"]) != (row["model"] == "openai/mine") for row in rows)
    assert sum(bool(row["published"]) for row in rows) == 200


def test_each_published_row_has_the_mean_that_the_paper_prints():
    models = tomllib.loads(EXAMPLE.read_text("utf-8"))["published"]["model"]
    assert [list(model["scores"]) for model in models] == [ROWS] * 4
    for *scores, mean in (row for model in models for row in model["scores"].values()):
        assert round(fmean(scores), 2) == mean


def test_the_page_marks_and_links_the_recommended_set_up(ran, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto((ran.out / "study.html").as_uri())
    assert page.locator(".scoreboard").evaluate("table => table.offsetWidth <= table.parentNode.clientWidth")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".legend li").all_inner_texts()[:2] == ["openai/gpt-4o", "recommended"]
    assert page.locator(".plot:visible circle.ring").text_content().startswith("imagine on openai/gpt-4o")
    assert "per 1,000 items" in page.inner_text("h1") and "in money an item" not in page.content()
    cost = page.locator("#setups .chosen").get_by_text("per 1,000").bounding_box()
    assert cost["x"] + cost["width"] <= 390
    page.locator("#setups .chosen").get_by_role("link", name="recommended").click()
    assert "-s imagine" in page.inner_text(":target")
    page.locator(":target").get_by_role("link", name="CoMT update").click()
    assert "comt (update)" in page.inner_text("body")
