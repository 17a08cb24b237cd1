"""The viewer that the pages share."""

import io

import jinja2
import PIL.Image
import pytest

PAGE = """{% extends "base.html" %}{% block body %}
<dialog id="viewer"></dialog><script>{% include "viewer.js" %}</script>{% endblock %}"""


def test_a_transparent_picture_lies_on_white_and_back_closes_it(page, tmp_path):
    templates = jinja2.Environment(loader=jinja2.PackageLoader("mindseye.report"))
    (tmp_path / "page.html").write_text(templates.from_string(PAGE).render(), encoding="utf-8")
    PIL.Image.new("RGBA", (800, 600)).save(tmp_path / "clear.png")
    page.emulate_media(color_scheme="dark")
    page.goto((tmp_path / "page.html").as_uri())
    page.evaluate("view('clear.png', 'A picture')")
    page.wait_for_function("document.querySelector('.stage .framed').style.width")
    seen = PIL.Image.open(io.BytesIO(page.screenshot(clip={"x": 640, "y": 360, "width": 1, "height": 1})))
    assert seen.getpixel((0, 0))[:3] == (255, 255, 255)

    page.keyboard.type("+++")
    before = page.locator(".stage img").bounding_box()
    page.mouse.move(600, 400)
    page.mouse.down()
    page.mouse.move(500, 350)
    page.mouse.up()
    after = page.locator(".stage img").bounding_box()
    assert (before["x"] - after["x"], before["y"] - after["y"]) == pytest.approx((100, 50), abs=1)

    page.go_back()
    page.wait_for_selector("#viewer", state="hidden")
    assert page.url.endswith("page.html")
    page.evaluate("view('clear.png', 'A picture')")
    page.keyboard.press("Escape")
    page.wait_for_function("!history.state")
