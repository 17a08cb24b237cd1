"""Real Chromium, started once for a test process."""

import asyncio
import shutil
from contextlib import contextmanager

import pytest

# Each window would load the address bar's pop-ups and a spare renderer: two thirds of what a page costs.
_UNUSED = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess")
# The flag replaces Playwright's own, whose entries keep the browser steady and off the network.
_PLAYWRIGHTS = (
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
)


@contextmanager
def launched():
    """Gives a function that lends the browser, and closes the borrower's pages afterwards.

    Playwright marks its event loop as running in this thread, where `asyncio.run` then refuses to work.
    So the mark is there only while the browser is lent.
    """
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-features={','.join(_UNUSED + _PLAYWRIGHTS)}"]
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        loop = asyncio.get_running_loop()

        @contextmanager
        def lent():
            asyncio._set_running_loop(loop)
            try:
                yield browser
                for context in browser.contexts:
                    context.close()
            finally:
                asyncio._set_running_loop(None)

        asyncio._set_running_loop(None)
        yield lent
        asyncio._set_running_loop(loop)
