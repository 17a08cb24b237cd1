import base64
import io
import json
import re
import shutil
from itertools import pairwise

import PIL.Image
import pytest
from support.cli import mindseye as command
from support.runs import item, new_run, save
from support.thinking import detect, middle, scene

import mindseye
from mindseye.core.trace import Thought
from mindseye.report import compare_runs, publish
from mindseye.report import items as gallery
from mindseye.report.charts import Chart, Mark, Series
from mindseye.report.figures import cost_axis, share_axis
from mindseye.store import RunFolder
from mindseye.testing import ScriptedModel, picture, text_of

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\"> {{ 7*7 }} $x$ &amp;"


@pytest.fixture
def visit(page):
    """Opens a page, and fails the test if the page has an error or fetches anything."""
    faults = []
    page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_page
    assert not faults


@pytest.fixture
def run(tmp_path):
    examples = [
        item(
            f"q{n}",
            question=MARKUP + "x" * 300,
            images=[picture((n, 0, 0))],
            category=[MARKUP, "plain"][n % 2],
        )
        for n in range(25)
    ]
    thoughts = [
        Thought(kind=MARKUP, text=MARKUP, images=(picture("blue", (30, 20)),)),
        Thought(kind="second", images=(picture("green", (900, 300)),)),
    ]
    facts = {"settings": {"model": MARKUP}, "command": ["mindseye", "eval", MARKUP], "data": {"name": MARKUP}}
    with new_run(tmp_path, examples, **facts) as folder:
        save(folder, "direct", "BBBAA" + "A" * 20)
        save(folder, MARKUP, "AAAB!" + "A" * 20, read=115, thoughts=thoughts, text=MARKUP)
        for number, letter in enumerate("AB"):
            save(folder, f"control/sample-{number}", letter * 25, written=10)
        return publish(folder)


def listed(page):
    return [
        text.split(" ")[0] for text in page.locator("#list .problem p.note:first-child").all_inner_texts()
    ]


@pytest.mark.parametrize("width", [1280, 360])
def test_markup_stays_text_and_the_page_fits(visit, run, width):
    page = visit(run.report, width)
    assert page.title().startswith("mindseye")
    assert page.locator("img[src=x]").count() == 0
    assert page.locator(".question").first.text_content().startswith(MARKUP)
    assert page.locator(".trace > .step p").first.text_content() == MARKUP
    assert page.locator("#verdict li p").first.text_content() == run.findings[0].headline
    assert page.locator("#verdict svg:visible").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    sections = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    assert sections == ["verdict", "accuracy", "lifts", "categories", "costs", "items", "repeat"]


def test_filters_search_and_pages(visit, run):
    page = visit(run.report)
    page.click("#next")
    assert listed(page)[0] == "q10"
    for name, ids in [("worse", ["q3"]), ("errors", ["q4"]), ("better", ["q0", "q1", "q2"])]:
        page.click(f"button[value={name}]")
        assert listed(page) == ids
    page.select_option("#category", "plain")
    assert listed(page) == ["q1"]
    page.fill("#search", "nowhere")
    assert page.inner_text("#position") == "No items match."


def test_back_closes_a_picture_and_then_an_item_and_returns_to_the_same_place(visit, run):
    page = visit(run.report)
    link = page.locator("#list a:text-is('q7')")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()
    link.click()
    page.wait_for_selector("#everything")
    page.locator("#list .pictures button").first.click()
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    assert listed(page) == ["q7"]
    page.go_back()
    page.wait_for_selector("#everything", state="hidden")
    assert len(listed(page)) == 10 and link.bounding_box() == place
    page.go_forward()
    page.wait_for_selector("#everything")
    assert listed(page) == ["q7"]


def test_a_graded_run_shows_its_images_and_who_did_better_by_score(visit, tmp_path):
    logo = PIL.Image.new("RGBA", (40, 40))
    logo.paste("black", (0, 0, 9, 9))
    logo.save(tmp_path / "0.png")
    gold = {"a": "1", "b": "2", "c": "3"}
    right = {"direct": ["a", "a", "abc", "a"], "read": ["ab", "ab", "ab", "a"]}
    rows = [
        {"id": n, "strategy": name, "answer": gold, "images": [f"{n}.png"]}
        | {"response": json.dumps({key: gold[key] for key in keys})}
        for name, replies in right.items()
        for n, keys in enumerate(replies)
    ]
    (tmp_path / "replies.json").write_text(json.dumps(rows))
    summary = mindseye.grade(tmp_path / "replies.json", tmp_path / "run").summary
    assert (summary.comparisons[0].better, summary.comparisons[0].worse) == (2, 1)
    page = visit(summary.report)
    assert "2 better, 1 worse" in page.inner_text("#lifts")
    page.click("button[value=better]")
    assert listed(page) == ["0", "1"]
    assert page.locator("#list .better .chip").all_inner_texts() == ["better: score 0.67"] * 2
    found, lost = page.locator("#list .problem").all()
    assert "0.png" in found.inner_text() and "not found" in lost.inner_text()
    thumbnail = base64.b64decode(found.locator("img").get_attribute("src").partition(",")[2])
    assert PIL.Image.open(io.BytesIO(thumbnail)).convert("L").getpixel((30, 30)) > 250
    assert page.evaluate("pictures[0].name") is None


def test_a_long_trace_is_folded_until_its_item_is_opened(visit, tmp_path):
    thoughts = [Thought(kind="text", text="word " * 50)] * 3 + [
        Thought(kind="zoom", images=(picture("red"),))
    ]
    with new_run(tmp_path, 1) as folder:
        save(folder, "read", "A", thoughts=thoughts)
        page = visit(publish(folder).report)
    kinds = page.locator("#list .step:visible h5")
    assert kinds.all_text_contents() == ["zoom"]
    page.click("#list a")
    page.wait_for_selector("#everything")
    assert kinds.all_text_contents() == ["text", "text", "text", "zoom"]


def test_a_trace_shows_its_pictures_in_order(visit, run):
    pictures = visit(run.report).locator("#list .item").first.locator("img")
    widths = "all => Promise.all(all.map(one => one.decode().then(() => one.naturalWidth)))"
    assert pictures.evaluate_all(widths) == [64, 30, 900]


def test_a_run_past_the_limits_keeps_the_telling_items_and_says_so(visit, run, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_ITEMS", 6)
    monkeypatch.setattr(gallery, "MAX_TRACE_CHARACTERS", 1)
    monkeypatch.setattr(gallery, "MAX_PICTURES", 1)
    with RunFolder(run.report.parent, writable=True) as folder:
        save(folder, "direct", "BBBAA" + "A" * 19 + "B")
        publish(folder)
    page = visit(run.report)
    assert listed(page) == ["q0", "q1", "q2", "q3", "q4", "q24"]
    assert "6 of the 25 items. The traces of 5 items are left out. 7 pictures" in page.inner_text("#items")


def test_the_same_results_give_the_same_bytes_anywhere(run, tmp_path_factory):
    copy = shutil.copytree(run.report.parent, tmp_path_factory.mktemp("copy") / "run")
    with RunFolder(copy) as folder:
        assert publish(folder).report.read_bytes() == run.report.read_bytes()


def test_lost_pictures_do_not_stop_the_report(run):
    shutil.rmtree(run.report.parent / "images")
    with RunFolder(run.report.parent) as folder:
        assert publish(folder) == run


@pytest.fixture(scope="module")
def zoomed(tmp_path_factory):
    """zoom fixes every item, and its placebo some."""

    def script(request):
        sees = len(request.images) > 1 and (
            middle(request.images[1]) == (255, 0, 0) or "item 1" in text_of(request)
        )
        if "item 3" in text_of(request) and not sees:
            return ""
        return "Let me see.\n" * 40 + f"Answer: {'red' if sees else 'blue'}"

    def row(n):
        image = scene().pixels()
        image.putpixel((0, 0), (n, n, n))
        labels = {
            "answer": ["red", "crimson"],
            "boxes": [[1, 1, 9, 9]],
            "category": "long name " * 9 if n else None,
        }
        return {"id": f"q{n}", "question": f"Colour of item {n}?", "images": [image], **labels}

    options = {"model": ScriptedModel(script), "tools": [detect], "out": tmp_path_factory.mktemp("zoomed")}
    mindseye.evaluate([row(0)], strategies="direct", command=["first"], **options)
    return mindseye.evaluate(
        list(map(row, range(24))), strategies="direct,zoom:blank,zoom", command=["second"], **options
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_screen_advises_and_explains(visit, zoomed, width):
    page = visit(zoomed.summary.report, width)
    assert re.fullmatch(
        r"Use zoom: 100% against 0% for direct, for [\d.]+ times the tokens.", page.inner_text("h1")
    )
    assert page.locator("#verdict svg:visible").bounding_box()["y"] < 300
    assert page.locator("#example .chip").all_inner_texts() == ["wrong", "better: right"]
    assert page.inner_text(".findings p").startswith("zoom helps") and "brackets" in page.inner_text(".terms")
    assert page.inner_text("#repeat pre") == "first\nsecond" and "(no category)" in page.inner_text(
        "#categories"
    )
    assert page.locator("#categories tbody th").first.bounding_box()["width"] < (150 if width < 600 else 900)


@pytest.mark.parametrize("at_hand", [True, False])
def test_a_picture_opens_with_its_boxes_zooms_and_closes(visit, zoomed, at_hand, tmp_path):
    report = zoomed.summary.report
    page = visit(report if at_hand else shutil.copyfile(report, tmp_path / report.name))
    page.locator("#list .problem .pictures button").first.click()
    page.wait_for_selector(f"dialog img[src^='{'./images/' if at_hand else 'data:'}']")
    assert page.locator("dialog .box").all_inner_texts() == ["crop of zoom", "gold box"]
    before = page.locator("dialog img").bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert page.locator("dialog img").bounding_box()["width"] > 1.9 * before
    page.get_by_label("Close").click()
    assert not page.is_visible("dialog")


def test_search_follows_the_strategy_and_links_survive_a_reload(visit, zoomed):
    page = visit(zoomed.summary.report)
    page.select_option("#strategy", "zoom")
    page.fill("#search", "Answer: blue")
    assert listed(page) == []
    page.select_option("#strategy", "direct")
    page.fill("#search", "")
    page.click("button[value=wrong]")
    page.reload()
    assert (page.input_value("#strategy"), page.inner_text("#position")) == ("direct", "1 to 10 of 23")
    page.click("#list a:text-is('q5')")
    page.reload()
    assert listed(page) == ["q5"] and "Also accepted: crimson" in page.inner_text("#list")
    assert page.locator("#list .folded:visible").first.inner_text().endswith("Answer: blue")


def test_a_large_run_says_what_it_reduced_and_whose_errors_it_counts(visit, run, monkeypatch):
    monkeypatch.setattr(gallery, "_MAX_TRACES_WITH_PROMPTS", 1)
    monkeypatch.setattr(gallery, "edge_for", lambda _: 96)
    with RunFolder(run.report.parent, writable=True) as folder:
        save(folder, "control/sample-0", "!!")
        publish(folder)
    said = visit(run.report).inner_text("main")
    assert all(part in said for part in ("Prompts are left out", "shrunk to 96", "2 are the controls'"))


@pytest.mark.parametrize("width", [1280, 390])
def test_the_comparison_shows_errors_judges_and_links(visit, tmp_path, width):
    for name, replies in (("sound", "AAAB" * 25), ("failing", "A" * 22 + "!" * 78)):
        with new_run(tmp_path / name, 100, settings={"model": name}) as folder:
            save(folder, "direct", replies)
            folder._database.write(("UPDATE outcomes SET grader = ?", [(f"rules, judge {name}",)]))
    compare_runs([tmp_path / "failing", tmp_path / "sound"], tmp_path / "both.html")
    page = visit(tmp_path / "both.html", width)
    failing, sound = page.locator(".slices td").all_inner_texts()
    assert "errors: 78" in failing and "22" in failing and "best" not in failing
    assert (
        sound.startswith("75.0 best")
        and "100 tokens" in sound
        and page.locator("th:text-is('judge')").count()
    )
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.locator("section a").last.click()
    assert page.url == (tmp_path / "sound" / "report.html").as_uri()


def test_the_ticks_of_money_do_not_overprint():
    marks = [Series("", [Mark(cost, 0.5, "") for cost in (0.000012, 0.000019)])]
    ticks = Chart(marks, cost_axis("money"), share_axis("")).plots()["narrow"].x.ticks
    assert ticks and all(b[0] - a[0] > 7 * len(a[1]) for a, b in pairwise(ticks))


def test_the_simulator_s_page_defines_its_terms_and_numbers_its_figures(visit, tmp_path):
    command("simulate", "paper", "--out", tmp_path)
    page = visit(tmp_path / "index.html", 390)
    assert [text[:8] for text in page.locator("figcaption b").all_inner_texts()] == [
        f"Figure {n}" for n in range(1, 6)
    ]
    assert page.locator(".caption").count() == page.locator("table").count()
    assert {"Chain:", "Checkpoint:", "Lift:", "VBP:"} <= set(page.locator("dt").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("img").first.bounding_box()["width"] > 800
