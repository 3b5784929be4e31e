"""The report in a real browser, with the network off."""

import shutil
from dataclasses import replace

import pytest

from mapmatch import Trace, plots

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
COUNT_PIXELS = """(name) => {
    const canvas = document.getElementById("map");
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const colour = [1, 3, 5].map((at) => parseInt(colours[name].slice(at, at + 2), 16));
    let count = 0;
    for (let i = 0; i < pixels.length; i += 4) count += colour.every((part, k) => pixels[i + k] === part);
    return count;
}"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report; afterwards, checks that it asked for nothing else and raised no error."""
    file, requests, errors = tmp_path / "report.html", [], []
    page = browser.new_page(offline=True, viewport={"width": 1200, "height": 760})
    page.set_default_timeout(20_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message))
    for event in "pageerror", "dialog":
        page.on(event, lambda found: errors.append(found))

    def open_report(source):
        plots.write_report(source, file=file)
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert set(requests) == {file.as_uri()}
    assert errors == []


def place_of(page, fix):
    """On the page, of a fix of the first trace."""
    find = """(wanted) => {
        const { trace, row } = view.scene.fixes;
        return view.placeOf(view.fixes.find((i) => trace[i] === 0 && row[i] === wanted));
    }"""
    (x, y), box = page.evaluate(find, fix), page.locator("#map").bounding_box()
    return box["x"] + x, box["y"] + y


def test_hover_shows_the_fix_and_names_stay_text(opened, run, street):
    page, scene = opened(run), run.scenes[1]
    page.mouse.move(*place_of(page, 10))
    tip = page.inner_text("#tip")
    assert "Trace <b>$a_{$</b>, row 10" in tip
    assert f"{scene.fixes['score'][10]:.2f}, accepted" in tip
    assert f"Confidence\t{scene.fixes['confidence'][10]:.3f}" in tip
    assert f"{street.names[0]} (11)" in tip
    assert f"1. {street.names[1]} (22)" in tip
    assert "32 m" in tip

    assert page.inner_text("h1") == run.title
    assert page.title().startswith(run.title)
    assert page.text_content("#settings") == run.settings
    assert all(text in page.inner_text("#metrics") for text in ("_near <i>$x^$", "99.00", "98.00 to 99.50"))
    assert page.locator("img, i, u, b b, option b").count() == 0
    assert page.locator("script").count() == 2


def test_layers_matchers_and_traces_switch(opened, run):
    page = opened(run)
    assert page.evaluate(COUNT_PIXELS, "wrong") == 0
    page.select_option("#matcher", index=0)
    for layer, colour in {"wrong": "wrong", "route": "route", "truth": "truth", "outages": "outage"}.items():
        assert page.evaluate(COUNT_PIXELS, colour) > 0
        page.uncheck(f"#layer-{layer}")
        assert page.evaluate(COUNT_PIXELS, colour) == 0
    page.check("#layer-wrong")
    page.select_option("#trace", label="007")
    assert page.evaluate(COUNT_PIXELS, "wrong") == 0
    page.click("#worst")
    assert "matched, wrong" in page.inner_text("#tip")


def test_the_map_pans_and_zooms_about_the_pointer(opened, run):
    page = opened(run)
    x, y = place_of(page, 10)
    scale = page.evaluate("view.pixelsPerUnit")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 120, y - 50)
    page.mouse.up()
    assert place_of(page, 10) == pytest.approx((x + 120, y - 50), abs=1)
    page.evaluate("window.turned = new Promise((done) => addEventListener('wheel', () => done())), 0")
    page.mouse.wheel(0, -250)
    page.evaluate("turned")
    assert page.evaluate("view.pixelsPerUnit") == pytest.approx(2 * scale)
    assert place_of(page, 10) == pytest.approx((x + 120, y - 50), abs=2)


def test_a_report_opens_with_little_to_show(opened, run, street):
    far = street.trace(street.y + 50_000)
    for source in street.route.match(Trace()), street.route.match(far), replace(run.scenes[0], details=None):
        page = opened(source)
        page.hover("#scores")
        assert "Placed (%)" in page.inner_text("#metrics")
        assert page.evaluate(COUNT_PIXELS, "land") > 0
