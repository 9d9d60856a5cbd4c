"""The real luma drivers, against simulated displays on a simulated bus."""

import os
from contextlib import closing
from threading import Event

import numpy as np
import pytest

from edge.outputs import display
from edge.outputs.display import Display
from edge.outputs.display_settings import DisplaySettings
from edge.outputs.events import Action, Guess, Notice, Ready, Recovered, Sign, Speaking, Status, Trouble, Typed
from edge.outputs.screen import MARKS, OTHER_MARKS, SOURCE_MARKS, Screen, load_font
from firmware_bridge.clock import SYSTEM_CLOCK
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.source import I2CSource
from firmware_bridge.simulated.chips import SimulatedOled
from firmware_bridge.simulated.i2c_bus import SimulatedBus
from tests.firmware_bridge.test_i2c import Rig
from tests.support import wait_until


def sign(text):
    return Sign(text, 1, 0, 0, 0)


def picture(*events, height=64):
    screen = Screen((128, height))
    for event in (Ready(""), *events):
        screen.update(event)
    return np.array(screen.draw())


def shows(oled, *events, height=64):
    return np.array_equal(oled.pixels[:height], picture(*events, height=height))


@pytest.mark.parametrize(("kind", "height"), [("ssd1306", 64), ("ssd1306", 32), ("sh1106", 64)])
def test_the_panel_shows_the_screen_and_goes_dark_at_the_end(kind, height):
    oled, events = SimulatedOled(paged=kind == "sh1106"), (sign("hello"), Guess("water"))
    bus = Bus(1, lambda _: SimulatedBus({0x3C: oled}, SYSTEM_CLOCK))
    with closing(Display(DisplaySettings(kind, height=height), bus, pytest.fail)) as panel:
        for event in (Ready(""), *events):
            panel.show(event)
        wait_until(lambda: shows(oled, *events, height=height) and oled.pixels.any(), 20)
    assert not oled.pixels.any()


def test_a_display_that_is_missing_or_loses_power_comes_back(monkeypatch):
    monkeypatch.setattr(display, "RETRY_S", 0.02)
    monkeypatch.setattr(display, "REFRESH_S", 0.2)
    wire, oled, reports = SimulatedBus({}, SYSTEM_CLOCK), SimulatedOled(), []
    with closing(Display(DisplaySettings("ssd1306"), Bus(1, lambda _: wire), reports.append)) as panel:
        panel.show(Ready(""))
        panel.show(sign("yes"))
        wait_until(lambda: reports)
        wire.chips[0x3C] = oled
        wait_until(lambda: shows(oled, sign("yes")), 20)
        oled.power_on(0)
        wait_until(lambda: shows(oled, sign("yes")), 20)
    assert ("nothing answers at 0x3c" in reports[0].message, reports[1:]) == (True, [Recovered("display")])


def test_drawing_on_the_sensors_bus_delays_no_frame():
    rig, oled, batches, words = Rig(), SimulatedOled(), [], []
    rig.wire.chips[0x3C] = oled
    with closing(I2CSource(rig.bus, rig.chips).read(Event())) as items:
        next(items)
        panel = Display(DisplaySettings("ssd1306"), rig.bus, pytest.fail)
        panel.show(Ready(""))
        for word in ("one", "two", "three"):
            words.append(sign(word))
            panel.show(words[-1])
            wanted = picture(*words)
            wait_until(lambda wanted=wanted: batches.append(next(items)) or np.array_equal(oled.pixels, wanted), 60)
    panel.close()
    assert all(isinstance(batch, Frames) for batch in batches)
    np.testing.assert_allclose(np.diff(concatenated(batches).times), 0.01, atol=1e-9)


def test_every_mark_looks_different_and_goes_when_it_is_over():
    troubles = [Trouble(kind, "") for kind in (*SOURCE_MARKS, *OTHER_MARKS)]
    marked = [*troubles, Speaking(True), Action("mute", "", True), Action("letters", "", False)]
    assert len({picture(*events)[:MARKS].tobytes() for events in [[], *([each] for each in marked)]}) == len(marked) + 1
    assert not picture(*troubles, Ready(""), *map(Recovered, OTHER_MARKS), Speaking(True), Speaking(False)).any()


def test_the_newest_words_are_wrapped_into_view():
    long = [sign("Some water, please")] * 9
    assert np.array_equal(picture(sign("old"), *long)[MARKS:].any(axis=1).reshape(4, -1).any(axis=1), [True] * 4)
    assert not np.array_equal(picture(*long, sign("a")), picture(*long, sign("b")))
    assert not np.array_equal(picture(sign("W" * 30 + "A")), picture(sign("W" * 30 + "B")))
    assert np.array_equal(picture(sign("a"), sign("b"), Action("undo", "a", False)), picture(sign("a")))
    assert np.array_equal(picture(sign("a"), Notice("prompt", "Rest."), Notice("prompt", "")), picture(sign("a")))


@pytest.mark.skipif("wqy" not in str(load_font("", 12).path) and not os.environ.get("CI"), reason="no Chinese font")
def test_chinese_is_drawn_and_wrapped():
    assert not np.array_equal(picture(sign("你")), picture(sign("好")))
    assert picture(sign("请给我一杯水谢谢你的帮助再见"))[MARKS + 14 :].any()


def test_a_long_reply_is_shown_a_page_at_a_time_until_the_next_sign():
    reply, second = Typed(" ".join(f"word{n}" for n in range(14)), "other"), Status(100)
    first, later, again = (picture(reply, *[second] * count) for count in (0, 4, 8))
    assert (first.any(), later.any(), (first == later).all(), (first == again).all()) == (True, True, False, True)
    assert (picture(reply, sign("yes")) == picture(sign("yes"))).all()
