import unicodedata

import numpy as np
import pytest

import edge
from edge.recordings import npz
from tests.support import simulated_takes, write_npz

TAKES = simulated_takes(signers=1, repeats=1, labels=["yes", "no"])


def folder(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("a,b\n1,2\n3,5\n")
    return root


def facts(takes):
    return [(take.label, take.signer, take.session) for take in takes]


def test_folders_and_names_follow_the_convention(tmp_path):
    korean = unicodedata.normalize("NFD", "안녕")
    folder(
        tmp_path, "yes/ann_lee_2.csv", "yes/yes_1.TXT", "no-3.csv", "b2.csv", f"{korean}/1.csv", ".git/x", "Thumbs.db"
    )
    assert facts(edge.read(tmp_path)) == [
        ("b2", "", ""),
        ("no", "", ""),
        ("yes", "ann_lee", ""),
        ("yes", "", ""),
        ("안녕", "", ""),
    ]


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("{session}/{label}-{n}.tsd", "deep/day5/flash-light-3.TSD", ("flash-light", "", "day5")),
        ("{signer}{n}/{label}{n}.sign", "ann2/change(mind)10.sign", ("change(mind)", "ann", "")),
        ("{signer}/{label}/*/*_{label}_{n}.csv", "HB/ㄱ/1/episode_7_ㄱ_1.csv", ("ㄱ", "HB", "")),
    ],
)
def test_patterns(tmp_path, pattern, name, expected):
    assert facts(edge.read(folder(tmp_path, name), pattern=pattern)) == [expected]


def test_bad_files_are_skipped_by_name(tmp_path):
    folder(tmp_path, "yes-1.csv", "notes.txt")
    (tmp_path / "no-1.csv").touch()
    with pytest.warns(UserWarning, match="skipped") as caught:
        assert facts(edge.read(tmp_path, pattern="{label}-{n}.csv")) == [("yes", "", "")]
    assert [str(warning.message).rpartition("/")[2] for warning in caught] == [
        "no-1.csv: it is empty",
        "notes.txt: its path does not match the pattern",
    ]


def test_a_sensor_that_climbs_evenly_in_one_file_is_not_its_clock(tmp_path):
    for name, first in {"a": lambda n: n % 3, "b": lambda n: n % 4, "c": lambda n: n / 100}.items():
        (tmp_path / name).write_text("\n".join(f"{first(n)} 7" for n in range(20)))
    assert [take.frames.channels for take in edge.read(tmp_path)] == [("col1", "col2")] * 3


def test_nothing_to_read(tmp_path):
    with pytest.raises(edge.HandsayError, match="no recordings in"):
        edge.read(tmp_path)
    with pytest.raises(edge.HandsayError, match="no file or folder"):
        edge.read(tmp_path / "missing")


def test_npz_with_and_without_labels(tmp_path):
    takes = edge.read(write_npz(tmp_path / "set.npz", TAKES))
    assert facts(takes) == facts(TAKES)
    assert np.array_equal(takes[1].frames.values, TAKES[1].frames.values)
    assert (takes[1].frames.channels, round(takes[1].frames.rate_hz)) == (TAKES[1].frames.channels, 100)
    blind = write_npz(tmp_path / "blind.npz", TAKES, labels=None, signers=None, sessions=None)
    assert facts(edge.read(blind)) == [("", "", "")] * 2


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"offsets": None}, "no offsets"),
        ({"offsets": [0, 5, 9]}, "rise from 0 to"),
        ({"labels": ["yes"]}, "labels array must have 2"),
        ({"labels": np.array(["yes", None], object)}, "plain arrays"),
        ({"frames": np.zeros(5)}, "frames must have shape"),
        ({"rate_hz": -1}, "above zero"),
    ],
)
def test_a_malformed_npz_says_why(tmp_path, changes, complaint):
    with pytest.raises(edge.HandsayError, match=complaint):
        edge.read(write_npz(tmp_path / "set.npz", TAKES, **changes))


def test_a_truncated_or_huge_npz(tmp_path, monkeypatch):
    path = write_npz(tmp_path / "set.npz", TAKES)
    monkeypatch.setattr(npz, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(edge.HandsayError, match="unpacks to more than"):
        edge.read(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(edge.HandsayError, match="not a whole"):
        edge.read(path)


def test_a_label_cannot_carry_terminal_codes(tmp_path):
    with pytest.warns(UserWarning, match="take 2: .*control characters"):
        assert len(edge.read(write_npz(tmp_path / "set.npz", TAKES, labels=["yes", "\x1b[2J"]))) == 1


@pytest.mark.parametrize(
    ("name", "pattern", "count", "channels", "rate_hz", "label"),
    [
        ("asl-dataglove", "{signer}/{label}.csv", 20, 21, 100, "hello"),
        ("auslan-5dt", "{session}/{label}-{n}.tsd", 8, 22, None, "flash-light"),
        ("korean-glove", "unified_{signer}/{label}/*/*.csv", 3, 11, 33, "ㅈ"),
        ("ti-glove", "{label}_{n}.csv", 1, 19, 91, "Bye"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_files_as_their_makers_saved_them(data, name, pattern, count, channels, rate_hz, label):
    takes = edge.read(data / "native" / name, pattern=pattern)
    assert (len(takes), {len(take.frames.channels) for take in takes}) == (count, {channels})
    assert (round(takes[0].frames.rate_hz) if takes[0].frames.timed else None) == rate_hz
    assert label in {take.label for take in takes}


def test_powerglove_files_with_named_columns_and_one_empty(data):
    columns = ["x", "y", "z", "roll", "-", "-", "thumb", "index", "middle", "ring", *"-----"]
    with pytest.warns(UserWarning, match=r"wild1\.sign: it is empty"):
        takes = edge.read(data / "native/auslan-powerglove", columns=columns, pattern="{signer}{n}/{label}{n}.sign")
    assert (len(takes), takes[0].label, takes[0].signer) == (7, "alive", "adam")
    assert takes[0].frames.values.shape == (132, 8)
