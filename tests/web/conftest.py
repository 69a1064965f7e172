import pytest

from tests.web.serving import CHROMIUM, chromium, served


@pytest.fixture
def site(repo):
    with served(repo) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab that fails the test if a script throws or the content policy is broken."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    context, faults = browser.new_context(), []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    yield context.new_page()
    context.close()
    assert faults == []
