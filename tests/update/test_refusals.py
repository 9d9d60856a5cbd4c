"""The threats. After each, the old model still recognizes."""

import errno
import os
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count, groupby

import numpy as np
import pytest
from tuf.api.metadata import TargetFile

import edge
from edge.store.installed import installed, updates_folder
from edge.store.places import home
from edge.store.profile import Change
from edge.store.wearers import open_profile
from edge.update.self_test import judge
from edge.update.trial import Trial
from tests.killer import killer
from tests.maker import Maker, as_bytes, edition, edition_in_use
from tests.support import simulated_takes, wait_until
from tests.wearer import flex_alone


def second_file(maker):
    return next(maker.repo.glob("targets/acme/*.2.handsay"))


def test_a_changed_file_is_refused_and_fetched_again_later(updated):
    updated.publish(2)
    second_file(updated).write_bytes(edition(2)[:-1] + b"!")
    assert "Refused: acme version 2 is not what the maker signed" in updated.update()
    assert edition_in_use() == 1
    second_file(updated).write_bytes(edition(2))
    assert updated.update() == "Installed acme version 2."
    assert edition_in_use() == 2


def test_a_wrong_key_is_refused(updated, tmp_path):
    forger = Maker(tmp_path / "forged", tmp_path / "other keys")
    for number in (1, 2, 3):
        forger.publish(number)
    shutil.copytree(forger.repo, updated.repo, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*root.json"))
    assert "not signed by the trusted root's keys" in updated.update()
    shutil.copy(forger.first_root, updated.repo / "2.root.json")
    assert "not signed by the trusted root's keys" in updated.update()
    assert edition_in_use() == 1


def test_replayed_older_metadata_is_refused_from_any_place(updated, tmp_path):
    shutil.copytree(updated.repo, tmp_path / "stick")
    updated.publish(2)
    updated.update()
    assert "older than what this device has seen" in Maker(tmp_path / "stick", updated.keys).update()
    shutil.copytree(tmp_path / "stick", updated.repo, dirs_exist_ok=True)
    assert "older than what this device has seen" in updated.update()
    assert edition_in_use() == 2


@pytest.mark.parametrize(("days_ago", "why"), [(31, "has expired, or the clock"), (-5, "the clock must be set")])
def test_expired_metadata_and_a_wrong_clock_wait(updated, days_ago, why):
    updated.publish(2, days_ago=days_ago)
    report = updated.update()
    assert report.startswith("Waiting")
    assert why in report
    assert (installed().last_update.message, edition_in_use()) == (report, 1)


def test_with_no_network_it_waits(updated):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        updated.url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert updated.update().startswith("Waiting: can't get the repository's metadata")
    assert edition_in_use() == 1


@pytest.mark.parametrize(
    ("fault", "why"),
    [("endless", "made longer"), ("stalled", "stalled"), ("dribbling", "stalled"), ("slow header", "stalled")],
)
def test_an_oversized_or_stalled_download_ends_soon(updated, fault, why):
    updated.publish(2)
    updated.fault, began = fault, time.monotonic()
    assert why in updated.update(stall_s=1)
    assert time.monotonic() - began < 15
    assert (installed().refused, edition_in_use()) == ((), 1)


def test_a_model_listed_as_huge_is_not_fetched(updated):
    with updated.publishing() as publisher:
        publisher.add("acme", edition(2)).target.length = 1 << 40
    assert "larger than 256 MiB" in updated.update()
    assert not any(path.endswith(".handsay") for path in updated.requests)


@pytest.mark.parametrize("name", ["../../../../x/2.handsay", "../2.handsay", "/x/2.handsay", "a/../b/2.handsay", "x"])
def test_a_target_that_leaves_its_folder_is_refused(updated, name):
    with updated.publishing() as publisher:
        publisher.targets.targets[name] = TargetFile.from_data(name, edition(2))
    assert "which is no model's name" in updated.update()
    assert not any("targets/" in path for path in updated.requests)
    assert (list(installed().current), edition_in_use()) == (["acme"], 1)


def test_a_signed_but_broken_model_is_not_tried_again(updated):
    updated.publish(edition(2)[:5000])
    assert "Refused: acme version 2 is broken: it is cut short" in updated.update()
    updated.requests.clear()
    assert updated.update().startswith("Skipped acme version 2: it is broken")
    assert not any(path.endswith(".handsay") for path in updated.requests)
    assert edition_in_use() == 1
    updated.publish(3)
    updated.update()
    assert edition_in_use() == 3


def test_a_model_that_crashes_its_self_test_is_broken(updated, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    updated.publish(2)
    assert "is broken: it crashed its self-test with SIGABRT" in updated.update()
    assert edition_in_use() == 1


def test_a_new_device_gets_the_newest_version_that_works(maker):
    maker.publish(1)
    maker.publish(edition(2)[:5000])
    assert maker.update().endswith("Installed acme version 1.")


def test_a_model_of_other_channels_does_not_fit(updated, monkeypatch):
    monkeypatch.chdir(home().parent)
    monkeypatch.setenv("HANDSAY_HOME", home().name)
    updated.publish(as_bytes(edge.load("asl-alphabet")))
    assert "Refused: acme version 2 does not fit this device" in updated.update()
    assert (installed().refused, edition_in_use()) == ((), 1)


def test_what_fits_goes_by_the_running_source(updated, tmp_path):
    takes = simulated_takes(2, 2, ["hello", "two", "yes"])
    names = takes[0].frames.channels
    fewer = [replace(take, frames=replace(flex_alone(take.frames), channels=names[:5])) for take in takes]
    edge.save(edge.train(fewer), path := tmp_path / "acme.handsay")
    bare = tuple(f"col{n}" for n in range(1, 6))
    findings = [judge(Trial(str(path), "acme", channels)).finding for channels in (names, names[1:], bare, ())]
    assert findings == ["sound", "unfit", "unfit", "unfit"]
    assert judge(Trial(str(path), "new", on_camera=True)).finding == "unfit"
    assert judge(Trial(str(path), "new")).finding == "sound"


def test_a_model_that_fails_the_wearers_own_takes_does_not_fit(updated, tmp_path):
    open_profile().add(Change("acme", calibrates=True), simulated_takes(1, 2, ["hello", "two", "yes", "help"], 50))
    metric = (model := edge.load("acme")).metric
    blind = replace(metric, **{name: np.zeros_like(value) for name, value in vars(metric).items() if name != "table"})
    useless = replace(model, classifier=replace(model.classifier, metric=blind), once_calibrated=None)
    edge.save(useless, path := tmp_path / "acme.handsay")
    assert "of 8 takes of me's that the present version does" in judge(Trial(str(path), "acme")).reason


def test_a_full_disk_changes_nothing(updated, monkeypatch):
    updated.publish(2)
    usage, sync = shutil.disk_usage(home()), os.fsync

    def fill(room, descriptor):
        if os.fstat(descriptor).st_size > room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
        assert "Waiting: the disk is too full" in updated.update()
    for room in (0, 100_000):  # none for the metadata, then none for the model
        updated.publish(2)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", partial(fill, room))
            assert updated.update() == "Waiting: the disk is full; free some space."
    assert (len([*updates_folder().glob("versions/*")]), installed().refused, edition_in_use()) == (1, (), 1)


def test_of_two_updates_at_once_the_second_waits(updated):
    updated.publish(2)
    updated.fault = "held"
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(updated.update)
        wait_until(lambda: updated.requests[-1].endswith(".handsay"))
        assert updated.update() == "Waiting: another update is running; let it finish."
        assert edition_in_use() == 1
        updated.released.set()
        assert first.result() == "Installed acme version 2."


def test_killing_the_updater_at_any_step_leaves_a_whole_model(updated, tmp_path, monkeypatch):
    updated.publish(2)
    start, seen = home(), []
    with killer() as run:
        for words in (["update", "--url", updated.url, "--root", updated.first_root], ["rollback"]):
            for step in count():
                monkeypatch.setenv("HANDSAY_HOME", str(shutil.copytree(start, tmp_path / f"{words[0]}{step}")))
                status = run(step, home(), *words)
                seen.append(edition_in_use())
                if not status:
                    break
                assert status == -signal.SIGKILL
                if words[0] == "update":
                    assert (run(10**6, home(), *words), edition_in_use()) == (0, 2)
            start = home()
    assert [number for number, _ in groupby(seen)] == [1, 2, 1]
    assert len(seen) > 30
