"""Every line format: from bytes to signs, and through whatever goes wrong on a wire."""

import re
from collections import Counter
from contextlib import closing
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edge
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.line_stream import LineStream
from firmware_bridge.simulated.pty_glove import FORMATS, SimulatedGlove, as_lines
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner
from firmware_bridge.source import Mishaps
from firmware_bridge.timing import GAP_S
from tests.support import said, simulated_takes

SIGNS = ["no", "two", "water"]
MADE = SimulatedSigner(70).perform(SIGNS, rest_s=0.3).frames
JSON_NAMES = [*(f"flex_{n}" for n in range(1, 6)), *(f"imu_{name}" for name in CHANNELS[5:])]


@pytest.fixture(scope="module")
def models(model):
    def trained(names):
        takes = simulated_takes(6, 2, ["no", "two", "water", "one", "yes"])
        renamed = [Frames(take.frames.times, take.frames.values[:, : len(names)], names) for take in takes]
        takes = [edge.Take(frames, take.label, take.signer) for frames, take in zip(renamed, takes, strict=True)]
        return edge.train(takes, edge.Recipe(units=128, calibrate=False))

    return dict.fromkeys(FORMATS, model) | {"json": trained(JSON_NAMES), "alpha": trained(CHANNELS[:5])}


def parse(lines, **options):
    """Arriving a hundredth of a second apart. None is a line that was lost."""
    stream = LineStream(100, **options)
    items = [item for n, line in enumerate(lines) for item in stream.feed(line or b"", n / 100)]
    frames = [item for item in items if isinstance(item, Frames)]
    counts = sum((Counter(item.counts) for item in items if isinstance(item, Mishaps)), Counter())
    return concatenated([each for each in frames if each.channels == frames[-1].channels]), counts


def lines_of(style, frames=MADE):
    return as_lines(frames, style, header=True).splitlines(keepends=True)


@pytest.mark.parametrize("style", FORMATS)
def test_each_format_goes_through_a_port_to_the_right_sign(models, style):
    received = []
    made = SimulatedSigner(70).perform(["two"], rest_s=0).frames
    glove = SimulatedGlove([made], style=style, received=received.append)
    assert [event.text for event in edge.stream(models[style], glove) if isinstance(event, edge.Sign)] == ["two"]
    assert set(b"".join(received)) == ({ord("\n")} if style == "alpha" else set())


def test_a_glove_that_waits_gets_one_newline_for_each_frame():
    received = []
    with closing(SimulatedGlove([MADE[:100]], style="alpha", received=received.append).read(Event())) as items:
        count = sum(len(item) for item in items if isinstance(item, Frames))
    assert b"".join(received) == b"\n" * count
    assert count > 20


@pytest.mark.parametrize("style", FORMATS)
def test_each_format_is_read_from_a_file_too(models, style, tmp_path):
    (tmp_path / "log.txt").write_bytes(b"booting\n" + as_lines(SimulatedSigner(3).take("water"), style, header=True))
    assert edge.recognize(models[style], edge.read(tmp_path / "log.txt", rate_hz=100)[0]).text == "water"


@pytest.mark.parametrize(
    ("line", "channels", "values"),
    [
        ("a:1,b:-2.5,", "a b", [1, -2.5]),
        ("Flex 1: 10  Flex 2: 20", "Flex 1|Flex 2", [10, 20]),
        ("a=1; b=nan", "a b", [1, np.nan]),
        ("[1, [2, 3]]", "col1 col2 col3", [1, 2, 3]),
        ('{"id": "left", "q": [1, 0, 0, 0], "on": true}', "q_w q_x q_y q_z on", [1, 0, 0, 0, 1]),
        ('{"flex": [[1, 2], [3, null]], "x": NaN}', "flex_1_1 flex_1_2 flex_2_1 flex_2_2 x", [1, 2, 3, np.nan, np.nan]),
        ("A   1B2C3D4E5F9G9P0HL(BB)7", "thumb index middle ring little index_splay", [1, 2, 3, 4, 5, 7]),
        ("$1,2*2F", "col1 col2", [1, 2]),
        ("Flex: 100,201 acc: 0, 0, -1", "Flex_1 Flex_2 acc_x acc_y acc_z", [100, 201, 0, 0, -1]),
        ("Thumb: 30% Roll: 2.5deg", "Thumb Roll", [30, 2.5]),
        ("a: 1,5; b: 2,25", "a b", [1.5, 2.25]),
        ('{"a": nan, "b": [ovf, 2]}', "a b_1 b_2", [np.nan, np.nan, 2]),
        ("<1,2>", "col1 col2", [1, 2]),
        ("1;2;", "col1 col2", [1, 2]),
    ],
)
def test_lines_as_sketches_print_them(line, channels, values):
    frames, _ = parse([f"{line}\n".encode()] * 10)
    assert frames.channels == tuple(channels.split("|" if "|" in channels else " "))
    np.testing.assert_array_equal(frames.values, [values] * 10)


def test_a_key_that_comes_now_and_then_is_left_out():
    frames, counts = parse([b'{"a": 1, "b": 2, "battery": 3}\n', *[b'{"b": 2, "a": 1}\n'] * 9] * 3)
    assert (frames.channels, frames.values.tolist(), counts) == (("a", "b"), [[1, 2]] * 30, {})


@pytest.mark.parametrize("style", FORMATS)
def test_a_few_bad_lines_are_counted_and_cost_no_sign(models, style):
    lines = lines_of(style)
    spoil = [
        lambda line: line[:9] + b"\n",
        lambda line: b"\xfe\x81\n",
        lambda line: line.strip() + line,
        lambda line: b"low battery\n",
    ]
    for count, number in enumerate(range(20, len(lines), 30)):
        lines[number] = spoil[count % 4](lines[number])
    frames, counts = parse(lines)
    assert (said(models[style], frames), counts.total()) == (SIGNS, count + 1)


def test_no_flipped_bit_gets_past_the_checksum():
    lines = lines_of("checked", MADE[:40])
    for place in range(len(lines[20]) - 7):
        spoiled = bytearray(lines[20])
        spoiled[place] ^= 0x01
        frames, counts = parse([*lines[:20], bytes(spoiled), *lines[21:]])
        assert (len(frames), counts) == (39, {"bad checksums": 1})


def with_ticks(change):
    header, *rows = lines_of("delimited")
    return [header, *(re.sub(rb"^\d+", lambda tick: b"%d" % change(int(tick[0])), row) for row in rows)]


@pytest.mark.parametrize("bits", [16, 32])
def test_a_clock_that_wraps_in_mid_sign_costs_nothing(model, bits):
    frames, counts = parse(with_ticks(lambda tick: (tick - 1300) % 2**bits))
    assert (said(model, frames), counts) == (SIGNS, {})
    np.testing.assert_allclose(frames.times, MADE.times, atol=1e-6)


def test_one_garbled_tick_costs_one_frame(model):
    frames, counts = parse(with_ticks(lambda tick: {1300: 130, 3500: 93500}.get(tick, tick)))
    assert (said(model, frames), len(frames), counts) == (SIGNS, len(MADE) - 2, {"bad lines": 2})


@pytest.mark.parametrize("style", ["delimited", "alpha"])
def test_a_real_gap_drops_the_half_made_sign(models, style):
    lines = lines_of(style)
    lines[120:165] = [None] * 45
    frames, _ = parse(lines)
    assert ((np.diff(frames.times) > GAP_S).sum(), said(models[style], frames)) == (1, SIGNS[1:])


def test_missing_values_are_counted_and_bridged(model):
    values = MADE.values.copy()
    values[20::15, 1] = np.nan
    frames, counts = parse(lines_of("delimited", Frames(MADE.times, values, CHANNELS)))
    assert (said(model, frames), counts) == (SIGNS, {"missing values": len(values[20::15])})


PIECES = [*'{}[]",:=*;$ \t\n\r-.()ABCDE0159', "e999", "nan", '"t":', "millis", "millis,a\n", "\n1e308", "\x00", "é"]
NOISE = st.binary(max_size=200) | st.lists(st.sampled_from(PIECES), max_size=60).map("".join).map(str.encode)


@pytest.mark.parametrize("style", FORMATS)
@given(noise=st.lists(st.tuples(NOISE, st.integers(1, 50)), max_size=3), first=st.sampled_from([*FORMATS]))
def test_no_bytes_crash_a_parser_and_it_always_resynchronizes(style, noise, first):
    good = as_lines(MADE[:120], style).splitlines(keepends=True)
    before = [as_lines(MADE[:12], first), *((junk + b"\n") * times for junk, times in noise)]
    stream = LineStream(100)
    items = [item for n, data in enumerate(before + good) for item in stream.feed(data, n / 100)]
    last = [item for item in items if isinstance(item, Frames)][-1]
    np.testing.assert_allclose(last.values[-1], MADE.values[119, : 5 if style == "alpha" else 11], rtol=1e-4)


@pytest.mark.parametrize("unit", ["A", "A1", "A 1 ", "(AB", "a:", "a ", "a:1,", "[", '{"a":', "1,", "*", " ", '"'])
def test_no_long_line_stalls_a_parser(unit):
    """A pattern that backtracks would not come back from these."""
    line = (unit * (20_000 // len(unit)) + "!\n").encode()
    assert len(parse([line] * 8 + lines_of("plotter", MADE[:100]))[0]) >= 40


@pytest.mark.parametrize("clock", [lambda n: f"{10 * n} ", lambda n: f"seconds:{n // 100} ", lambda n: "ms:3 "])
def test_a_clock_that_is_bare_coarse_or_still(clock):
    frames, counts = parse([f"{clock(n)}a:{n % 7} b:2\n".encode() for n in range(300)])
    assert (frames.channels, counts) == (("a", "b"), {})
    np.testing.assert_allclose(np.diff(frames.times), 0.01, rtol=0.05)


@pytest.mark.parametrize(("has_c", "channels"), [(lambda n: n < 8 or n % 10 == 0, "ab"), (lambda n: n > 10, "abc")])
def test_keys_that_come_or_go_are_learned_again(has_c, channels):
    frames, _ = parse([b"a:1 b:2" + b" c:3" * has_c(n) + b"\n" for n in range(300)])
    assert (frames.channels, len(frames) > 230) == (tuple(channels), True)


def test_a_header_needs_no_checksum():
    lines = lines_of("checked", MADE[:30])
    header = lines[0].partition(b"*")[0] + b"\n"
    frames, counts = parse([header, *lines[1:20], header, *lines[20:]])
    assert (frames.channels, len(frames), counts) == (CHANNELS, 30, {})


def test_one_value_a_line_is_refused_with_a_quote_and_the_baud_rate_is_not_blamed():
    (fault, *_) = LineStream(100).feed(b"thumb: 312\nindex: 298\n" * 40, 0)
    assert (fault.kind, "'index: 298'" in fault.message, "baud" in fault.message) == ("format", True, False)


def test_a_stall_that_loses_nothing_is_no_gap(models):
    stream, items = LineStream(100), []
    for number, line in enumerate(lines_of("alpha")):
        held_up = number % 150 - 105  # for 0.45 s, and then over three reads
        items += stream.feed(line, number / 100 if held_up < 0 else (number - held_up + 39 + held_up // 15 * 2) / 100)
    assert said(models["alpha"], concatenated(items)) == SIGNS
