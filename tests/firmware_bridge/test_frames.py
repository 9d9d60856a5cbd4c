import numpy as np
import pytest

from firmware_bridge.errors import ChannelError, InputError
from firmware_bridge.frames import Frames, match_channels


@pytest.mark.parametrize(
    ("times", "values", "channels", "complaint"),
    [
        ([0, 1], [[1, 2]], "ab", r"shape \(2, 2\)"),
        ([1, 0], [[1], [2]], "a", "never goes back"),
        ([np.nan], [[1]], "a", "never goes back"),
        ([0], [["x"]], "a", "numbers"),
        ([0], [[1, 2]], ["Flex 1", "flex_1"], "share a name"),
        ([0], np.zeros((1, 3000)), list(map(str, range(3000))), "3000 channels"),
    ],
)
def test_malformed_frames_are_refused(times, values, channels, complaint):
    with pytest.raises(InputError, match=complaint):
        Frames(times, values, channels)


def test_channels_match_by_name_whatever_the_order_case_and_spacing():
    wanted = ("flex_1", "flex_2", "temp")
    assert match_channels(("extra", "FLEX2", "Flex 1"), wanted, wanted[:2]).tolist() == [2, 1, -1]


def test_numbers_in_a_name_stay_apart():
    with pytest.raises(ChannelError):
        match_channels(("s_1_12",), ("s_11_2",), ("s_11_2",))


def test_a_mismatch_names_what_is_missing():
    with pytest.raises(ChannelError, match=r"missing channels b, c \(found a, z\)"):
        match_channels(("a", "z"), ("a", "b", "c"), ("a", "b", "c"))


def test_unnamed_columns_are_taken_in_order_only_if_there_are_as_many():
    assert match_channels(("col1", "col2"), ("b", "a"), ("b", "a")).tolist() == [0, 1]
    with pytest.raises(ChannelError, match="2 unnamed columns where 3"):
        match_channels(("col1", "col2"), ("a", "b", "c"), ("a",))
