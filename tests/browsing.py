import os
import shutil
from urllib.parse import urlsplit

import pytest

_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing = pytest.fail if os.environ.get("MOLXLATE_REQUIRE_BROWSER") else pytest.skip
        missing("no chromium on PATH: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS.split())


@pytest.fixture
def tab(browser):
    """A page that fails its test if it asks for anything past loopback, or if a script fails."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.set_default_timeout(60_000)

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob", "file") and address.hostname != "127.0.0.1":
            faults.append(request.url)

    def note_blocked(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    context.on("request", note_request)
    page.on("console", note_blocked)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    context.close()
    assert not faults


def unreadable_texts(page):
    """Those that are shown with a contrast below 3 to 1 against the nearest solid background."""
    return page.evaluate(
        """() => {
            const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
            const light = ([r, g, b]) =>
                [0.2126 * (r / 255) ** 2.2, 0.7152 * (g / 255) ** 2.2, 0.0722 * (b / 255) ** 2.2]
                    .reduce((sum, each) => sum + each, 0.05);
            const ground = (element) => {
                const colour = parts(getComputedStyle(element).backgroundColor);
                return colour.length === 3 ? colour : ground(element.parentElement);
            };
            return [...document.body.querySelectorAll("*")]
                .filter((each) => each instanceof HTMLElement && each.checkVisibility())
                .filter((each) => [...each.childNodes].some((node) => node.data?.trim()))
                .filter((each) => {
                    const ratio = light(parts(getComputedStyle(each).color)) / light(ground(each));
                    return Math.max(ratio, 1 / ratio) < 3;
                })
                .map((each) => each.textContent);
        }"""
    )
