import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from shutil import copytree

import pytest

import edge
from edge.runtime.studio import Studio
from edge.store.places import home
from edge.store.profile import Change
from edge.store.wearers import Hookup, habits, open_profile, wearer_names
from edge.workflows.teaching import Teacher
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.killer import killer
from tests.maker import relabel
from tests.support import ROOT, simulated_takes, write_npz


def renamed(label, name):
    return [edge.Take(take.frames, name) for take in simulated_takes(1, 3, [label], first=40)]


def contents():
    """All that a wearer would miss."""
    teacher = Teacher(profile := open_profile("me"), "sim-glove", pytest.fail)
    takes = [(take.label, take.frames.values.tobytes()) for take in teacher.own_takes()]
    return takes, teacher.model().labels, profile.choices().says, profile.choices().hand


def test_killed_at_each_write_a_command_has_done_all_or_nothing(tmp_path, monkeypatch):
    first, second = (write_npz(tmp_path / f"{name}.npz", renamed("water", name)) for name in ("agua", "eau"))
    commands = [
        ["teach", "--from", first],
        ["teach", "--from", second],
        ["assign", "agua", "--says", "Agua, por favor"],
        ["forget", "agua"],
        ["forget", "--undo"],
        ["wearer", "me", "--hand", "left"],
    ]
    numbers, kills = count(), 0
    with killer() as run:

        def attempt(start, step, words):
            folder = copytree(start, tmp_path / f"home{next(numbers)}")
            monkeypatch.setenv("HANDSAY_HOME", str(folder))
            model = ["--model", "sim-glove"] * (words[0] != "wearer")
            return run(step, folder, *words, *model), folder

        (start := home()).mkdir()
        before = contents()
        for words in commands:
            status, finished = attempt(start, 10**6, words)
            after = contents()
            assert (status, before != after) == (0, True)
            for step in count():
                if (status := attempt(start, step, words)[0]) == 0:
                    break
                assert status == -signal.SIGKILL
                assert habits().wearer == "me"
                assert contents() in (before, after)
                kills += 1
            assert step >= 4
            start, before = finished, after
    assert kills > 60


def test_takes_reach_the_disk_before_the_profile_names_them(monkeypatch):
    synced, sync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append(os.path.realpath(f"/proc/self/fd/{file}")) or sync(file)
    )
    (profile := open_profile()).add(Change("m"), renamed("yes", "si"))
    places = [path.removeprefix(str(profile.folder)).partition(".handsay-")[:2] for path in synced]
    assert places[-4:] == [("/takes/", ".handsay-"), ("/takes", ""), ("/", ".handsay-"), ("", "")]


def test_changes_made_at_once_are_all_kept():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: open_profile().add(Change("m", (str(n),))), range(40)))
    assert len(open_profile().choices().changes) == 40


@pytest.mark.parametrize(("text", "complaint"), [("{", "is damaged"), ('{"format": 2, "hand": 1}', "upgrade handsay")])
def test_a_profile_that_cant_be_read_is_never_overwritten(text, complaint):
    (profile := open_profile()).add(Change("m"))
    (profile.folder / "profile.json").write_text(text)
    with pytest.raises(edge.HandsayError, match=complaint):
        profile.add(Change("m"))
    assert (profile.folder / "profile.json").read_text() == text


def test_a_damaged_lesson_is_named_and_costs_no_other():
    profile, notes = open_profile(), []
    for name in ("agua", "eau"):
        profile.add(Change("sim-glove"), renamed("water", name))
    (profile.folder / "takes" / profile.choices().changes[0].takes).write_bytes(b"PK")
    assert Teacher(profile, "sim-glove", notes.append).model().labels[-2:] == ("yes", "eau")
    assert "left out the takes" in notes[0]


@pytest.mark.parametrize("name", ["../up", ".", "a/b", "李 明"])
def test_any_name_stays_within_the_home(name):
    (profile := open_profile(name, may_be_new=True)).add(Change("m"))
    assert profile.folder.resolve().parent == home() / "wearers"
    assert name in wearer_names()


def test_a_home_of_format_1_opens_whole():
    copytree(ROOT / "tests/store/format-1/home", home())
    expected = json.loads((ROOT / "tests/store/format-1/home.json").read_text())
    profile = open_profile()
    takes = Teacher(profile, "my-glove", pytest.fail).own_takes()
    assert (profile.name, profile.choices().hand, profile.choices().says) == ("Zoë", "left", {"si": "Sí"})
    assert habits().hookups[0].sources == ("serial:/dev/ttyUSB0",)
    assert [[take.label, len(take.frames), float(take.frames.values.sum())] for take in takes] == expected


def test_stored_vocabulary_of_format_1_maps_profile_to_renamed_labels(tmp_path):
    """The profile has a phrase for `water`, an action for `two`, `no` forgotten, and `tea`, signed as `help`."""
    copytree(ROOT / "tests/store/format-1/home-vocabulary", home())
    model = edge.load(ROOT / "tests/store/format-1/glove-baseline.handsay")
    edge.save(relabel(model, lambda label: f"sign {model.labels.index(label)}"), path := tmp_path / "acme.handsay")
    repertoire = Studio(Hookup(("sim",)), models=[str(path)], note=lambda _: None).repertoire
    [adapted_model], signer = repertoire.models.values(), SimulatedSigner(41)
    labels = [adapted_model.recognize(signer.take(sign)).text for sign in ("water", "two", "no", "help")]
    outputs = [repertoire.does.get(label) or repertoire.says.get(label, label) for label in labels]
    assert outputs == ["I am thirsty", "mute", "", "Tea, please"]
