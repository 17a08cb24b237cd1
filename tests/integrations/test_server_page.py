import pytest
from support.scripted import ScriptedModel, text_of
from support.serving import serving
from support.thinking import detect, scene

from mindseye.integrations.server.gate import Limits

MARKUP = "<img src=x onerror=\"document.title='run'\"></p><script>"


@pytest.mark.parametrize("width", [1200, 360])
def test_strategies_think_side_by_side_and_markup_stays_text(browser, tmp_path, width):
    scene().pixels().save(tmp_path / "scene.png")
    model = ScriptedModel(lambda request: MARKUP if "Describe" in text_of(request) else "Answer: B")
    with serving(model, "direct,cot,caption,zoom", Limits(api_key="sesame"), tools=[detect]) as client:
        home, page, faults = str(client.base_url).removesuffix("v1/"), browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(home)
        page.fill("#key", "sesame")
        page.fill("#question", "What colour is the marker?")
        page.fill("#choices", f"blue\n{MARKUP}")
        page.set_input_files("#files", tmp_path / "scene.png")
        page.wait_for_selector("#strategies button")
        page.click("#ask")
        page.locator(".chip:text-is('done')").nth(2).wait_for()
    assert page.locator(".prediction").all_text_contents() == [f"B. {MARKUP}"] * 3
    assert page.locator(".trace").nth(1).locator(".step p").first.text_content() == MARKUP
    assert page.locator(".trace").nth(2).locator("img").count() == 1
    assert all("tokens" in cost for cost in page.locator(".cost").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (faults, page.title(), model.requests[0].images) == ([], "mindseye: ask", (scene(),))
