import shutil

import pytest
from support.runs import item, new_run, save
from support.scripted import picture

from mindseye.core.trace import Thought
from mindseye.report import items as gallery
from mindseye.report import publish
from mindseye.store import RunFolder

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\"> {{ 7*7 }} $x$ &amp;"


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if the page has an error or fetches anything."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda asked: asked.url.endswith("/report.html") or faults.append(asked.url))

    def open_page(path, width=1200):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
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
    return [text.split(" ")[0] for text in page.locator(".problem p.note:first-child").all_inner_texts()]


@pytest.mark.parametrize("width", [1200, 360])
def test_markup_stays_text_and_the_page_fits(visit, run, width):
    page = visit(run.report, width)
    assert page.title().startswith("mindseye")
    assert page.locator("img[src=x]").count() == 0
    assert page.locator(".question").first.text_content().startswith(MARKUP)
    assert page.locator(".trace > .step p").first.text_content() == MARKUP
    assert page.locator("#verdict li p").first.text_content() == run.findings[0].headline
    assert page.locator("#accuracy svg:visible").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    sections = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    assert sections == ["verdict", "accuracy", "lifts", "categories", "costs", "items", "repeat"]


def test_filters_search_and_pages(visit, run):
    page = visit(run.report)
    page.click("#next")
    assert listed(page)[0] == "q10"
    for name, ids in [("broken", ["q3"]), ("errors", ["q4"]), ("fixed", ["q0", "q1", "q2"])]:
        page.click(f"button[value={name}]")
        assert listed(page) == ids
    page.select_option("#category", "plain")
    assert listed(page) == ["q1"]
    page.fill("#search", "nowhere")
    assert page.inner_text("#position") == "No items match."


def test_a_trace_shows_its_pictures_in_order(visit, run):
    pictures = visit(run.report).locator(".item").first.locator("img")
    widths = "all => Promise.all(all.map(one => one.decode().then(() => one.naturalWidth)))"
    assert pictures.evaluate_all(widths) == [64, 30, 512]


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
