"""The page in a real browser."""

from urllib.parse import urlsplit

import pytest
from support.reviewing import answer, cells_of, draw_bills, served
from support.sheets import column, edit, paint, predict, read, write

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)


def at(page, name, kind=None):
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("#row")).to_have_attribute("aria-busy", "false")
    if kind:
        expect(page.locator("#facts .chip").first).to_have_text(kind)


def middle_of(page, word):
    box = page.locator(f".word[title='{word}']").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_sheet_is_reviewed_by_keyboard_alone(page):
    draw_bills(range(5), (300, 400))
    answer(doubted=range(5))
    keys, total = page.keyboard, page.get_by_label("total")
    with served() as url:
        page.goto(url)
        at(page, "bills/4.png", "Doubtful")
        expect(total).to_be_focused()
        expect(total).to_have_accessible_description("It stands beside 'Cash'.")
        expect(page.locator(".box.current")).to_have_text("total")
        expect(page.locator("canvas:visible")).to_have_count(3)
        expect(page.get_by_role("option")).to_contain_text(["28.80"])
        keys.type("2x")
        expect(total).to_have_attribute("aria-invalid", "true")
        keys.press("Enter")
        at(page, "bills/4.png", "Doubtful")
        keys.type("28")
        expect(page.get_by_role("option")).to_have_text(["EUR:28.80"])
        keys.press("ArrowDown")
        keys.press("Enter")
        expect(total).to_have_value("28.80")
        keys.press("Enter")

        at(page, "bills/3.png")
        assert cells_of(4)["total"] == "28.80"
        keys.press("Shift+Enter")
        at(page, "bills/2.png")
        keys.press("ArrowUp")
        keys.press("Delete")
        keys.press("Enter")
        at(page, "bills/1.png")
        assert (cells_of(2)["day"], cells_of(2)["checked"]) == (None, "True")
        keys.press("Control+z")
        at(page, "bills/2.png", "Doubtful")
        assert (cells_of(2)["day"], cells_of(2)["checked"]) == ("2024-03-25", "False")

        for number in (2, 1, 0, 3):
            at(page, f"bills/{number}.png")
            keys.press("Enter")
        expect(page.get_by_text("All 5 rows checked.")).to_be_focused()
        expect(page.locator("#teach")).to_have_text("mindseye teach bills.csv --out lesson")
        keys.press("Control+k")
        keys.type("28.80")
        keys.press("Enter")
        at(page, "bills/4.png", "Corrected")
    assert column("checked", "bills.csv") == ["True"] * 5


def test_a_click_or_a_drag_fills_the_cell_and_is_in_the_sheet_at_once(page):
    draw_bills([0], (300, 400))
    answer(shop="<img src=x onerror=alert(1)>")
    mouse, shop = page.mouse, page.get_by_label("shop")
    with served() as url:
        page.goto(url)
        at(page, "bills/0.png")
        expect(shop).to_have_value("<img src=x onerror=alert(1)>")
        mouse.click(*middle_of(page, "EUR:28.80"))
        at(page, "bills/0.png", "Corrected")
        assert (cells_of(0)["total"], cells_of(0)["checked"]) == ("28.80", "True")
        shop.click()
        mouse.move(*middle_of(page, "Lights"))
        mouse.down()
        mouse.move(*middle_of(page, "Quay"), steps=2)
        mouse.up()
        expect(shop).to_have_value("Lights Ltd 14 Quay")
        width = page.locator(".stage img").bounding_box()["width"]
        page.get_by_label("Zoom in").click()
        assert page.locator(".stage img").bounding_box()["width"] > 1.9 * width
        page.keyboard.press("Alt+r")
        expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 400)
        page.get_by_label("Fit").click()
        mouse.click(*middle_of(page, "Harbour"))
        expect(shop).to_have_value("Harbour")
        page.get_by_role("button", name="Not there").click()
        page.get_by_role("button", name="Accept").click()
        expect(page.get_by_text("The row is checked.")).to_be_visible()
    assert cells_of(0)["shop"] is None


def test_nothing_is_lost_by_a_reload_a_restart_or_a_spreadsheet(page):
    draw_bills(range(3))
    answer(doubted=(0, 1))
    older, total = read("bills.csv"), page.get_by_label("total")
    with served() as url:
        page.goto(url)
        at(page, "bills/1.png")
        page.keyboard.type("7\n")
        at(page, "bills/0.png")
        page.keyboard.type("12.")
        page.reload()
        at(page, "bills/0.png")
        expect(total).to_have_value("12.")
    page.keyboard.type("5\n")
    expect(page.get_by_role("alert")).to_contain_text("The command has stopped")
    older[1]["total"] = "8.00"
    write("bills.csv", older)
    with served(port=urlsplit(url).port):
        expect(page.get_by_role("alert")).to_be_hidden()
        page.keyboard.press("Enter")
        at(page, "bills/1.png", "Corrected twice")
        expect(page.locator(".field .conflict")).to_contain_text(
            "The sheet has “8.00”, and this page gave “7.00”"
        )
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        at(page, "bills/1.png", "Corrected")
        page.keyboard.press("Enter")
        at(page, "bills/2.png", "Random sample")
        edit(2, "bills.csv", shop="From the spreadsheet")
        expect(page.get_by_label("shop")).to_have_value("From the spreadsheet")
        expect(page.locator("#estimate")).to_have_text("0% were right")
    assert column("total", "bills.csv") == ["12.50", "7.00", "28.80"]


def test_choices_and_pages_on_a_phone(page):
    paint("photos/a.tiff", "red", "blue")
    paint("photos/b.png", "green")
    predict(lambda request: "red" if len(request.images) > 1 else "?", choices=["red", "green"])
    page.set_viewport_size({"width": 390, "height": 750})
    with served("answers.csv") as url:
        page.goto(url)
        at(page, "photos/b.png", "Doubtful")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("The model gave no answer")
        at(page, "photos/b.png", "Doubtful")
        page.keyboard.type("g\n")
        at(page, "photos/a.tiff")
        expect(page.locator("#question")).to_have_text("Which colour?")
        page.keyboard.press("PageDown")
        expect(page.get_by_alt_text("photos/a.tiff, page 2")).to_be_visible()
        expect(page.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_role("option", name="green").click()
        at(page, "photos/a.tiff", "Corrected")
    assert column("answer") == ["green", "green"]
