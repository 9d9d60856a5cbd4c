"""A maker and a device over time, mostly through the commands."""

import os
import shutil
import stat

import pytest

import edge
from edge.store import catalog
from edge.store.installed import Version, install, installed, updates_folder
from edge.store.places import home
from edge.store.profile import Change
from edge.store.wearers import open_profile
from edge.update.publisher import ROLES
from tests.maker import Maker, edition, edition_in_use
from tests.support import ROOT, handsay, simulated_takes


def publish(maker, *words):
    return handsay("publish", *words, "--repo", maker.repo, "--keys", maker.keys)


def test_from_publishing_to_rolling_back(maker, tmp_path):
    assert handsay("update").returncode == os.EX_CONFIG
    home().mkdir()
    (home() / "handsay.toml").write_text(f'[Update]\nURL = "{maker.url}"\nroot = "root.json"\n')
    for number in (1, 2):
        (path := tmp_path / "Acme ü.handsay").write_bytes(edition(number))
        assert f"Published Acme ü version {number}." in publish(maker, path).stdout
        shutil.copy(maker.repo / "root.json", home())
        assert handsay("update").stdout.startswith(f"Installed Acme ü version {number}.\n")
    assert "version 2, with 1 to go back to" in handsay("models").stdout
    assert "Acme ü is now at version 1" in handsay("rollback").stdout
    assert "only one on this device" in handsay("rollback").stderr
    assert handsay("update").stdout.startswith("Skipped")
    assert "Set aside: Acme ü version 2, as that was asked for.\nLast update, at " in handsay("models").stdout
    assert edition_in_use("Acme ü") == 1
    assert handsay("update", "--retry", "--url", maker.repo).returncode == 0
    assert edition_in_use("Acme ü") == 2
    assert handsay("update", "--url", tmp_path / "no stick").returncode == os.EX_TEMPFAIL


def test_keys_stay_private_and_the_repository_readable(maker, tmp_path):
    maker.publish(1)
    served = [maker.repo, *maker.repo.rglob("*")]
    assert all(path.stat().st_mode & stat.S_IROTH for path in served)
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in served if path.is_file())
    assert [path.stat().st_mode & 0o077 for path in (maker.keys, *maker.keys.iterdir())] == [0] * 7
    (tmp_path / "link").symlink_to(maker.repo)
    with pytest.raises(edge.HandsayError, match="keys would be served"):
        Maker(maker.repo, tmp_path / "link" / "keys").publish(2)


def test_a_broken_file_is_not_published(maker, tmp_path):
    (path := tmp_path / "acme.handsay").write_bytes(edition(1)[:5000])
    assert "cut short" in publish(maker, path).stderr
    assert not maker.repo.exists()


@pytest.mark.usefixtures("_quick")
def test_a_recall_reaches_devices_with_and_without_an_earlier_version(updated, tmp_path, monkeypatch):
    updated.publish(2)
    homes = [home(), tmp_path / "newcomer"]
    for each in homes:
        monkeypatch.setenv("HANDSAY_HOME", str(each))
        updated.update()
    assert "Recalled acme version 2." in publish(updated, "--recall", "acme").stdout
    for each in homes:
        monkeypatch.setenv("HANDSAY_HOME", str(each))
        assert "its maker recalled it" in updated.update()
        assert edition_in_use() == 1
    assert len([*updated.repo.glob("targets/acme/*")]) == 1
    with pytest.raises(edge.HandsayError, match="was recalled"):
        updated.publish(2)


@pytest.mark.usefixtures("_quick")
def test_renewing_needs_only_the_online_keys(updated):
    updated.publish(2, days_ago=31)
    assert "expired" in updated.update()
    for path in (*updated.keys.glob("root-*"), *updated.keys.glob("targets-*")):
        path.unlink()
    assert publish(updated, "--renew").returncode == 0
    assert updated.update() == "Installed acme version 2."
    with pytest.raises(edge.HandsayError, match="lacks the targets key"):
        updated.publish(3)


@pytest.mark.usefixtures("_quick")
@pytest.mark.parametrize("role", ROLES)
def test_after_a_rotation_the_stolen_keys_are_useless(updated, tmp_path, role):
    thief = Maker(shutil.copytree(updated.repo, tmp_path / "copy"), shutil.copytree(updated.keys, tmp_path / "stolen"))
    if role != "root":  # any other may even be lost
        next(updated.keys.glob(f"{role}-*")).unlink()
    with updated.publishing() as publisher:
        publisher.rotate([role])
    updated.publish(2)
    assert updated.update() == "Installed acme version 2."
    with thief.publishing() as publisher:
        publisher.rotate(ROLES if role == "root" else [])
    for number in (3, 4, 5):
        thief.publish(number)
    assert "not signed by the trusted root's keys" in thief.update()
    assert (edition_in_use(), len([*updated.keys.glob("*.pem")])) == (2, 4)


def test_what_was_changed_on_the_server_is_never_signed(updated):
    (path := updated.repo / "1.targets.json").write_text(path.read_text().replace("acme/", "evil/"))
    with pytest.raises(edge.HandsayError, match="changed after signing"):
        updated.publish(2)


@pytest.mark.usefixtures("_quick")
def test_named_models_and_a_beta_track(updated, tmp_path):
    updated.publish(5, "other")
    assert "offers no acne, only acme, other" in updated.update("acne")
    assert (updated.update("acme"), list(installed().current)) == ("The models are up to date.", ["acme"])
    (beta := Maker(tmp_path / "beta", updated.keys)).publish(2)
    for track, number in ((beta, 2), (updated, 1), (beta, 2)):
        track.update("acme")
        assert edition_in_use() == number


@pytest.mark.usefixtures("_quick")
def test_the_wearers_signs_and_calibration_carry_over(updated):
    profile, own = open_profile(), simulated_takes(1, 3, ["yes"], first=40)
    profile.add(Change("acme", ("yes",)), [edge.Take(take.frames, "si") for take in own])
    profile.add(Change("acme", calibrates=True), simulated_takes(1, 1, ["hello", "help", "two", "please"], first=40))
    updated.publish(2)
    assert updated.update() == "Installed acme version 2."
    model = edge.load("acme", wearer="")
    assert ("water2" in model.labels, edge.recognize(model, own[0]).text) == (True, "si")
    assert model.descriptor.remap


@pytest.mark.usefixtures("_quick")
def test_a_file_damaged_on_the_card_gives_way_and_is_fetched_again(updated):
    updated.publish(2)
    updated.update()
    installed().current["acme"].path.write_bytes(b"")
    with pytest.warns(UserWarning, match="Rolled back acme version 2: its file is damaged"):
        assert edition_in_use() == 1
    assert updated.update() == "Installed acme version 2."


def test_only_three_versions_are_kept():
    for number in range(1, 6):
        install(Version("acme", number, str(number) * 64), b"model")
    assert [each.number for each in installed().versions] == [3, 4, 5]
    assert len([*updates_folder().glob("versions/*")]) == 3


def test_the_owner_and_the_service_share_what_either_makes():
    home().mkdir()
    home().chmod(0o2770)
    install(Version("acme", 1, "1" * 64), b"model")
    assert all(path.stat().st_mode & 0o060 == 0o060 for path in home().rglob("*"))


def test_installed_models_of_format_1_open_whole():
    shutil.copytree(ROOT / "tests/store/format-1/updates", updates_folder())
    (path := installed().current["acme"].path).parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/store/format-1/glove.handsay", path)
    listing = handsay("models").stdout
    assert f"acme\t{path}\tversion 2, with 1 to go back to\nSet aside: acme version 3, as that was" in listing
    assert installed().current["acme"].is_intact()


def test_the_service_gets_its_own_copy_of_an_owners_model(tmp_path, monkeypatch):
    (path := tmp_path / "acme.handsay").write_bytes(edition(1))
    assert catalog.within_reach(str(path), pytest.fail) == str(path)
    monkeypatch.setattr(catalog, "SERVICE_HOME", home())
    notes = []
    for number in (1, 2):
        path.write_bytes(edition(number))
        assert edition_in_use(catalog.within_reach(str(path), notes.append)) == 1
    assert "which differs" in notes[1]
