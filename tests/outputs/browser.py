"""A report in headless Chromium, cut off from the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
SETTLED = """(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame().then(frame); while (document.body.ariaBusy === "true");
})()"""


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def open_report(browser, file, width=1366, **options):
    """The page as it opens, and a list that gathers its errors, dialogs and requests."""
    page, troubles = browser.new_page(viewport={"width": width, "height": 768}, offline=True, **options), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type in ("error", "warning") and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url != file.as_uri() and troubles.append(request.url))
    page.goto(file.as_uri())
    settle(page)
    return page, troubles


def settle(page):
    """Wait until what is open has been drawn."""
    page.evaluate(SETTLED)


def unfold(page, name):
    if page.locator(f"#{name}").get_attribute("open") is None:
        page.locator(f"#{name} > summary").click()
    settle(page)
    return page.locator(f"#{name}")


def in_sight(page, selector):
    """Whether there are such elements, and all lie within the window's width."""
    edges = page.locator(selector).evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    return bool(edges) and all(
        0 <= each["left"] < each["right"] <= page.viewport_size["width"] for each in edges
    )
