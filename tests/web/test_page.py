"""Headless Chromium, the size of a phone, against the real commands and a simulated glove."""

import os
import shutil
import time
from statistics import median

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE_S, wait_until
from tests.wearer import Wearer, glove
from tests.web.phone import device

MARKUP = '<img src=x onerror="document.title=1"><b>hi</b>'
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
NOTE_CAPTIONS = """
window.captioned = [];
new MutationObserver(() => captioned.push(Date.now() / 1000)).observe(said, {childList: true});
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 390, "height": 780}, has_touch=True) as phone:
        page, errors = phone.new_page(), []
        page.on("pageerror", errors.append)
        yield page
        assert not errors


@pytest.fixture
def _open_teach_tab(page):
    with device("demo", "--mute", "--web", "127.0.0.1:0") as served:
        page.goto(served.link)
        tap_button(page, "Teach")
        yield


def tap_button(page, name):
    page.get_by_role("button", name=name, exact=True).tap()


def close_finished_job(page, outcome):
    expect(page.locator("#leave")).to_have_text("Close")
    expect(page.locator("#cue")).to_contain_text(outcome)
    tap_button(page, "Close")


def test_talking(page):
    wearer = Wearer(3)
    with glove(wearer) as port:
        command = ("run", "--source", port, "--model", "sim-glove", "--mute", "--web")
        with device(*command, "127.0.0.1:0") as served:
            page.goto(served.link.partition("#")[0])
            expect(page.locator("#link")).to_contain_text("Not paired")
            page.goto(served.link)
            expect(page.locator("#link")).to_be_hidden()
            assert served.token not in page.url

            page.evaluate(NOTE_CAPTIONS)
            wearer.sign("hello", "help", "please", "two", "water")
            expect(page.locator("#said")).to_have_text("hello help please two water")
            wait_until(lambda: len(served.said()) == 5)
            printed = [event["arrived"] + time.time() - time.monotonic() for event in served.running.of_kind("sign")]
            delays = [shown - at for shown, at in zip(page.evaluate("captioned"), printed, strict=True)]
            print("caption delays, ms:", *(round(1000 * delay) for delay in delays))
            assert median(delays) < 0.1

            other = served.running.of_kind("sign")[-1]["others"][0]
            tap_button(page, f"{other}?")
            expect(page.locator("#said")).to_have_text(f"hello help please two {other}")
            tap_button(page, "Undo")
            expect(page.locator("#said")).to_have_text("hello help please two")
            page.get_by_label("Something for the device to say").fill("Nice to meet you")
            page.keyboard.press("Enter")
            expect(page.locator("#said")).to_have_text("Nice to meet you")
            page.get_by_label("The other person's reply").fill(MARKUP)
            tap_button(page, "Reply")
            expect(page.locator("#reply")).to_have_text(MARKUP)
            wait_until(lambda: [event["by"] for event in served.running.of_kind("typed")] == ["wearer", "other"])
            tap_button(page, "Mute")
            tap_button(page, "Face them")
            expect(page.locator("#stage")).to_have_css("transform", "matrix(-1, 0, 0, -1, 0, 0)")
            page.reload()
            expect(page.get_by_role("button", name="Mute")).to_have_attribute("aria-pressed", "true")
            expect(page.locator("#reply")).to_have_text(MARKUP)

            tap_button(page, "Check")
            expect(page.locator("#facts")).to_contain_text("sim-glove")
            page.wait_for_timeout(500)
            assert page.evaluate("live.getContext('2d').getImageData(150, 0, 200, 300).data.some(Boolean)")
            tap_button(page, "Talk")
        expect(page.locator("#link")).to_contain_text("No link")
        with device(*command, f"127.0.0.1:{served.port}"):
            expect(page.locator("#link")).to_be_hidden()
            wearer.sign("thanks")
            expect(page.locator("#said")).to_have_text("thanks")


@pytest.mark.usefixtures("_open_teach_tab")
def test_teaching(page, tmp_path):
    page.get_by_label("New sign").fill(MARKUP)
    tap_button(page, "Teach it")
    expect(page.locator("#countdown")).to_have_text("2")
    expect(page.locator("#leave")).to_have_text("Close")
    assert page.get_by_role("img", name="Plot of take").count() == 3
    close_finished_job(page, f"Learned {MARKUP}")
    expect(page.locator("#signs")).to_contain_text(MARKUP)
    expect(page.locator("#said")).to_contain_text(MARKUP)
    assert (page.locator("img, b").count(), page.title()) == (0, "handsay")

    page.get_by_role("button", name=MARKUP).tap()
    page.locator("#rename input").fill("tea")
    tap_button(page, "Rename")
    close_finished_job(page, "to tea")
    with page.expect_download() as download:
        tap_button(page, "Download for sim-glove")
    download.value.save_as(tmp_path / "mine.npz")
    page.get_by_label("Name, known or new").fill("Ann")
    tap_button(page, "Switch wearer")
    close_finished_job(page, "Ann is the wearer now")
    expect(page.locator("#signs")).not_to_contain_text("tea")
    page.get_by_label("Restore from a download").set_input_files(tmp_path / "mine.npz")
    close_finished_job(page, "Learned from 3 takes, for Ann")
    page.get_by_role("button", name="tea says tea").tap()
    tap_button(page, "Forget")
    close_finished_job(page, "Forgot tea")
    expect(page.locator("#signs")).not_to_contain_text("tea")


@pytest.mark.usefixtures("_open_teach_tab")
def test_job_survives_late_close_event_of_previous_dialog(page):
    """A browser queues a dialog's close event, so the next job can start before that event is dispatched."""
    page.get_by_label("Name, known or new").fill("Ann")
    tap_button(page, "Switch wearer")
    expect(page.locator("#leave")).to_have_text("Close")
    page.evaluate("leave.click(); wear.elements.name.value = 'Bo'; wear.requestSubmit()")
    close_finished_job(page, "Bo is the wearer now")


@pytest.mark.usefixtures("_open_teach_tab")
def test_closing_dialog_aborts_request_of_running_job(page):
    page.get_by_label("New sign").fill("tea")
    tap_button(page, "Teach it")
    expect(page.locator("#countdown")).to_have_text("2")
    with page.expect_event("requestfailed", lambda request: '"teach"' in (request.post_data or "")):
        tap_button(page, "Cancel")
