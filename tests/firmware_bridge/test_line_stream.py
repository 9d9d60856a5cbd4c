import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from firmware_bridge.frames import Frames
from firmware_bridge.line_stream import LineStream
from firmware_bridge.source import Fault
from firmware_bridge.timing import GAP_S


def rows(start, stop, clock=lambda n: f"{10 * n},"):
    return "".join(f"{clock(n)}{n * n % 7},{n}\r\n" for n in range(start, stop)).encode()


def read(*chunks, interval=0.0):
    stream = LineStream(expected_hz=40)
    items = [item for n, chunk in enumerate(chunks) for item in stream.feed(chunk, n * interval)]
    frames = [item for item in items if isinstance(item, Frames)]
    faults = [item for item in items if isinstance(item, Fault)]
    if not frames:
        return None, faults
    times, values = (np.concatenate([getattr(each, part) for each in frames]) for part in ("times", "values"))
    return Frames(times, values, frames[-1].channels), faults


@given(st.lists(st.integers(0, 400), max_size=30))
def test_where_the_bytes_are_cut_makes_no_difference(cuts):
    data, edges = b"\xff\x00boot\r\nmillis,a,b\r\n" + rows(0, 30), [0, *sorted(cuts), None]
    frames, faults = read(*(data[start:stop] for start, stop in zip(edges, edges[1:], strict=False)))  # noqa: RUF007
    assert (frames.channels, frames.values[:, 1].tolist(), faults) == (("a", "b"), list(range(30)), [])
    assert_allclose(frames.times, np.arange(30) / 100)


@given(st.binary(max_size=300) | st.text('0123456789,;.\t \n"-ex:', max_size=300).map(str.encode))
def test_no_noise_crashes_the_parser_or_keeps_it_from_recovering(noise):
    stream = LineStream(expected_hz=40)
    items = [*stream.feed(noise + b"\n", 0), *stream.feed(rows(0, 120), 0)]
    assert [item for item in items if isinstance(item, Frames)][-1].values[-1, -1] == 119


@pytest.mark.parametrize("tick", [0.01, 10, 10_000])
def test_an_unnamed_clock_and_its_unit_are_found(tick):
    frames, _ = read(rows(0, 20, lambda n: f"{5000 + n * tick},"))
    assert (frames.channels, round(frames.rate_hz)) == (("col1", "col2"), 100)


def test_bad_lines_and_repeated_headers_cost_only_themselves():
    frames, faults = read(b"t_ms,a,b\n", rows(0, 10), b"105,3\n110,x,2\nt_ms,a,b\n", rows(12, 20))
    assert (len(frames), faults) == (18, [])


def test_joining_in_mid_line():
    frames, _ = read(b"3,4\n" + rows(0, 20))
    assert frames.values[:, 1].tolist() == list(range(20))


def test_a_header_that_comes_after_the_first_rows_names_them():
    stream = LineStream(expected_hz=40)
    *_, last = stream.feed(rows(0, 20) + b"millis,b,a\n" + rows(20, 40), 0)
    assert (last.channels, last.values[-1, 1]) == (("b", "a"), 39)


def test_numbered_chatter_neither_becomes_frames_nor_displaces_the_header():
    chatter = b"".join(b"Calibrating %d\n" % n for n in range(60))
    data = chatter + b"millis,b,a\n" + rows(0, 20) + chatter + rows(20, 40)
    frames = [item for item in LineStream(40, expected_channels=2).feed(data, 0) if isinstance(item, Frames)]
    assert ({each.channels for each in frames}, sum(map(len, frames))) == ({("b", "a")}, 40)


def test_one_column_too_many_that_climbs_is_a_coarse_clock():
    (frames,) = LineStream(40, expected_channels=2).feed(rows(0, 8, lambda n: f"{n // 3 * 0.03},"), 0)
    assert len(frames.channels) == 2


def test_a_finger_that_bends_evenly_is_not_taken_for_a_clock():
    (frames,) = LineStream(expected_hz=40, expected_channels=3).feed(rows(0, 8), 0)
    assert len(frames.channels) == 3


def test_a_clock_that_restarts_becomes_a_gap():
    frames, _ = read(b"millis,a,b\n", rows(500, 520), rows(0, 20))
    assert np.flatnonzero(np.diff(frames.times) > GAP_S).tolist() == [19]


@pytest.mark.parametrize("bunch", [1, 5, 60])
def test_without_a_clock_the_rate_comes_from_arrival_however_lines_are_bunched(bunch):
    frames, _ = read(*(rows(n, n + bunch, lambda _: "") for n in range(0, 600, bunch)), interval=bunch / 100)
    assert_allclose(np.diff(frames.times[300:]), 0.01)


def test_a_backlog_is_not_taken_for_a_fast_glove():
    frames, _ = read(*(rows(n, n + 200, lambda _: "") for n in range(0, 4000, 200)), interval=0.05)
    assert frames.rate_hz == pytest.approx(40)


@pytest.mark.parametrize("data", [b"\xf3\x81\xfe\n" * 100, b"\x80" * 100_000])
def test_the_wrong_baud_rate_is_suspected(data):
    frames, faults = read(data)
    assert frames is None
    assert "baud rate" in faults[0].message
