"""Publishing to a repository that is damaged, rolled back or expired."""

import re
import shutil

import pytest

import edge
from edge.store.installed import installed
from tests.maker import edition_in_use

pytestmark = pytest.mark.usefixtures("_quick")


def renew(maker, **when):
    with maker.publishing(**when):
        pass


def delete_keys(maker, *patterns):
    for pattern in patterns:
        for path in maker.keys.glob(pattern):
            path.unlink()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def recalled(maker, tmp_path):
    """Version 2 is recalled in 3.targets.json. `backup` is the repository just before that."""
    maker.publish(1)
    maker.publish(2)
    shutil.copytree(maker.repo, tmp_path / "backup")
    with maker.publishing() as publisher:
        publisher.recall("acme")
    return maker


def delete_targets(repo, _):
    (repo / "3.targets.json").unlink()


def replace_targets(repo, _):
    shutil.copy(repo / "2.targets.json", repo / "3.targets.json")


def delete_targets_and_snapshot(repo, _):
    for name in ("3.targets.json", "3.snapshot.json"):
        (repo / name).unlink()


def delete_targets_and_replay_timestamp(repo, backup):
    delete_targets(repo, backup)
    shutil.copy(backup / "timestamp.json", repo)


def restore_backup(repo, backup):
    shutil.rmtree(repo)
    shutil.copytree(backup, repo)


@pytest.mark.parametrize("has_targets_key", [True, False])
@pytest.mark.parametrize(
    "damage",
    [delete_targets, replace_targets, delete_targets_and_snapshot, delete_targets_and_replay_timestamp, restore_backup],
)
def test_targets_from_before_a_recall_are_never_signed(recalled, tmp_path, damage, has_targets_key):
    damage(recalled.repo, tmp_path / "backup")
    if damage is not restore_backup:  # the repository's own metadata must be evidence enough
        delete_keys(recalled, "last-*")
    if not has_targets_key:
        delete_keys(recalled, "root-*", "targets-*")
    before = read_files(recalled.repo)
    for publish in (lambda: renew(recalled), lambda: recalled.publish(3, "other")):
        with pytest.raises(edge.HandsayError, match=r"3\.(targets|snapshot)\.json is missing or was changed"):
            publish()
    assert read_files(recalled.repo) == before


def test_advice_repairs_a_restored_repository_and_keeps_the_recall(recalled, tmp_path):
    restore_backup(recalled.repo, tmp_path / "backup")
    for _ in ("snapshot", "targets"):
        with pytest.raises(edge.HandsayError) as refusal:
            renew(recalled)
        target, source = re.fullmatch(r"(.*) is missing .*; copy (.*) to it", str(refusal.value)).groups()
        shutil.copy(source, target)
    renew(recalled)
    assert (recalled.update(), edition_in_use()) == ("Installed acme version 1.", 1)


def test_interrupted_recall_is_completed_by_the_next_publish(recalled, tmp_path):
    delete_keys(recalled, "last-*")
    (recalled.repo / "3.snapshot.json").unlink()
    shutil.copy(tmp_path / "backup/timestamp.json", recalled.repo)
    renew(recalled)
    recalled.update()
    assert installed().current["acme"].number == 1


def test_renewal_without_the_targets_key_verifies_the_targets(maker):
    maker.publish(1)
    delete_keys(maker, "root-*", "targets-*", "last-*")
    (path := maker.repo / "1.targets.json").write_text(path.read_text().replace("acme/", "evil/"))
    with pytest.raises(edge.HandsayError, match="changed after signing"):
        renew(maker)


@pytest.mark.parametrize(("role", "days_ago"), [("targets", 800), ("root", 4000)])
def test_renewal_fails_if_expired_metadata_has_no_key(maker, tmp_path, role, days_ago):
    maker.publish(1, days_ago=days_ago)
    key = shutil.move(next(maker.keys.glob(f"{role}-*")), tmp_path)
    before = read_files(maker.repo)
    with pytest.raises(edge.HandsayError, match=f"the {role} metadata expired on .* with the {role} key"):
        renew(maker)
    assert read_files(maker.repo) == before
    shutil.move(key, maker.keys)
    renew(maker)
    assert maker.update() == "Installed acme version 1."
