import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from support.browser import launched

if "PYTEST_XDIST_WORKER" in os.environ:
    # Teams of torch threads that share cores spend their time waiting for each other.
    os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public benchmark files, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public benchmark files are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def lend_browser():
    with launched() as lend:
        yield lend


@pytest.fixture(scope="module")
def browser(lend_browser):
    with lend_browser() as lent:
        yield lent


@pytest.fixture
def page(browser):
    """A fresh tab. The test fails if one of its scripts does."""
    opened, faults = browser.new_page(), []
    opened.on("pageerror", faults.append)
    yield opened
    opened.close()
    assert not faults


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    from support.tiny import save_tiny_model

    return cache(lambda architecture: save_tiny_model(architecture, tmp_path_factory.mktemp(architecture)))
