"""New versions with wrong or changed labels, and what becomes of a wearer's profile. All data is simulated."""

import stat
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import msgspec
import pytest

import edge
from edge.runtime.studio import Studio
from edge.store.installed import installed, withdraw
from edge.store.places import home
from edge.store.profile import Change, Choices
from edge.store.wearers import Hookup, open_profile
from edge.update.device import roll_back
from edge.workflows.exchange import Remarks, export_takes
from edge.workflows.label_matching import match_labels
from edge.workflows.prototypes import extract_vocabulary
from edge.workflows.teaching import Teacher
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner, invented_sign
from tests.maker import build_version, relabel, train_model
from tests.support import handsay, simulated_takes

pytestmark = pytest.mark.usefixtures("_quick")
LABELS = list(SIGNS)
CALIBRATION_SIGNS = ["one", "two", "stop", "hello", "help", "water"]
open_studio = partial(Studio, Hookup(("sim",)), models=["acme"], note=lambda _: None)


def rotate_labels(model):
    labels = sorted(model.labels)
    return relabel(model, lambda label: labels[labels.index(label) - 1])


class Device:
    """It has the simulated glove's model as acme, and a wearer whose flex sensors read differently from training."""

    def __init__(self, maker):
        self.maker, self.signer, self.profile = maker, SimulatedSigner(41), open_profile()
        self.signer.signs["own"] = invented_sign(1)
        self.teacher = Teacher(self.profile, "acme", lambda _: None)

    def install(self, model):
        self.maker.publish(model)
        return self.maker.update()

    def perform(self, sign):
        frames = self.signer.take(sign)
        return replace(frames, values=frames.values * ([0.6] * 5 + [1] * 6) + ([260] * 5 + [0] * 6))

    def calibrate(self):
        prompter = SimpleNamespace(take=lambda sign, *_: SimpleNamespace(sign=self.perform(sign)))
        self.teacher.calibrate(CALIBRATION_SIGNS, prompter)

    def teach(self, label, sign="own"):
        self.teacher.teach_from([edge.Take(self.perform(sign), label) for _ in range(3)], Remarks())

    def get_outputs(self, *signs):
        """What each of these movements says or does."""
        repertoire = open_studio().repertoire
        labels = [repertoire.models["acme"].recognize(self.perform(sign)).text for sign in signs]
        return [repertoire.does.get(label) or repertoire.says.get(label, label) for label in labels]


@pytest.fixture
def device(maker):
    device = Device(maker)
    assert device.install(edge.load("sim-glove")) == "Installed acme version 1."
    return device


@pytest.fixture
def personalized(device):
    device.calibrate()
    device.teach("tea")
    for sign, meaning in {"tea": ("Tea, please", None), "water": ("I am thirsty", None), "help": ("", "mute")}.items():
        open_studio().assign(sign, meaning)
    open_studio().forget("no")
    return device


@pytest.mark.parametrize("has_calibration", [False, True])
@pytest.mark.parametrize("has_own_signs", [False, True])
def test_wrong_labels_are_refused(device, has_calibration, has_own_signs):
    if has_calibration:
        device.calibrate()
    if has_own_signs:
        device.teach("tea")
        device.teach("milk", "please")
    assert device.install(rotate_labels(train_model())).startswith("Refused: acme version 2 does not fit")
    assert "it would say no as yes, yes as no;" in device.install(build_version(yes="no", no="yes"))
    assert device.install(train_model()) == "Installed acme version 4."


def test_takes_that_a_version_has_just_learned_do_not_pass_it(device):
    """Only the references are wrong here, so the prototypes show nothing and the takes must."""
    device.calibrate()
    device.teach("tea")
    metric = (model := train_model()).metric
    classifier = replace(model.classifier, metric=replace(metric, references=metric.references[::-1]))
    assert "recognizes 0 of 6 takes of me's" in device.install(replace(model, classifier=classifier))


def test_wrong_first_version_is_replaced_after_a_recall_or_on_the_evidence_of_takes(maker, tmp_path, monkeypatch):
    homes = [home(), tmp_path / "with takes"]
    maker.publish(build_version(yes="no", no="yes"))
    for path in homes:
        monkeypatch.setenv("HANDSAY_HOME", str(path))
        maker.update()
    open_profile().add(Change("acme"), simulated_takes(1, 2, ["yes", "no"], first=40))
    maker.publish(train_model())
    assert maker.update() == "Installed acme version 2."
    monkeypatch.setenv("HANDSAY_HOME", str(homes[0]))
    assert "its maker must recall it" in maker.update()
    with maker.publishing() as publisher:
        publisher.recall("acme", 1)
    assert maker.update().endswith("Installed acme version 2.")


@pytest.mark.parametrize("rename", [str.upper, lambda label: f"sign {LABELS.index(label)}"])
def test_profile_follows_renamed_labels_through_update_and_rollback(personalized, rename):
    signs = ["own", "water", "help", "no", "two", "yes"]
    expected = ["Tea, please", "I am thirsty", "mute", "", "two", "yes"]
    assert personalized.get_outputs(*signs) == expected
    report = personalized.install(relabel(train_model(), rename))
    assert (report.startswith("Installed acme version 2. It renames"), "For me" in report) == (True, False)
    assert personalized.get_outputs(*signs) == [*expected[:4], rename("two"), rename("yes")]
    open_studio().assign(rename("water"), ("", None))
    open_studio().assign(rename("two"), ("A pair", None))
    open_studio().forget(rename("yes"))
    assert open_studio().bring_back(rename("no")) == "Brought back no."
    withdraw(installed().current["acme"], "it crashed")  # as the service does, with no updater at hand
    assert personalized.get_outputs(*signs) == ["Tea, please", "water", "mute", "no", "A pair", ""]


def test_profile_of_release_0_1_follows_renamed_labels(device):
    device.profile.update(lambda _: Choices(says={"water": "I am thirsty"}, changes=(Change("acme", ("no",)),)))
    device.profile.add(Change("acme", calibrates=True), [edge.Take(device.perform(s), s) for s in CALIBRATION_SIGNS])
    device.install(relabel(train_model(), lambda label: label[::-1]))
    assert device.get_outputs("water", "no", "two") == ["I am thirsty", "", "owt"]


def test_action_does_not_pass_to_another_sign_that_takes_its_label(personalized):
    assert personalized.install(build_version(help="assist", thanks="help")).startswith("Installed")
    assert personalized.get_outputs("help", "thanks") == ["mute", "help"]


def test_phrase_does_not_pass_to_an_own_sign_that_takes_its_old_label(personalized):
    open_studio().forget("tea")
    assert personalized.install(build_version(water="drink")).startswith("Installed")
    personalized.teach("water")
    assert personalized.get_outputs("water", "own") == ["I am thirsty", "water"]


def test_dropped_labels_are_named_and_return_with_a_rollback(personalized):
    personalized.teach("please", "please")
    report = personalized.install(build_version(without=["water", "help", "one", "two", "please"]))
    assert report.split(". ")[1:] == [
        "It drops help, one, please, two, water",
        "For me, the calibration is off without help, one, two, water; run handsay calibrate again",
        "For me, the action of help is unused, as that sign is gone",
        "For me, the phrase of water is unused, as that sign is gone.",
    ]
    assert personalized.get_outputs("own", "please") == ["Tea, please", "please"]
    assert len(roll_back()) == 1
    assert personalized.get_outputs("water", "help", "two") == ["I am thirsty", "mute", "two"]


def test_rollback_names_what_the_older_version_lacks(maker):
    device = Device(maker)
    device.install(build_version(without=["water"]))
    device.install(train_model())
    open_studio().assign("water", ("I am thirsty", None))
    assert roll_back()[1:] == ["For me, the phrase of water is unused, as that sign is gone."]


def test_own_sign_outranks_a_trained_sign_that_is_renamed_to_its_name(personalized):
    assert "acme's tea is off, as their own tea has that name" in personalized.install(build_version(thanks="tea"))
    personalized.teach("tea")
    assert personalized.get_outputs("own", "thanks") == ["Tea, please", ""]
    open_studio().rename("tea", "chai")
    assert personalized.get_outputs("own", "thanks") == ["Tea, please", "tea"]
    roll_back()
    assert personalized.get_outputs("own", "thanks") == ["Tea, please", "thanks"]


@pytest.mark.parametrize("label", ["tea", "TEA"])
def test_own_sign_outranks_a_new_trained_sign_of_its_name_until_forgotten(maker, label):
    device = Device(maker)
    device.install(build_version(without=["thanks"]))
    device.calibrate()
    device.teach("tea")
    open_studio().assign("tea", ("", "mute"))
    assert f"acme's {label} is off, as their own tea has that name" in device.install(build_version(thanks=label))
    assert device.get_outputs("own", "thanks") == ["mute", ""]
    open_studio().forget("tea")
    assert device.get_outputs("own", "thanks") == ["", label]
    open_studio().bring_back()
    assert device.get_outputs("own", "thanks") == ["mute", ""]


def test_takes_of_a_sign_that_gets_another_movement_keep_the_old_one(maker):
    device = Device(maker)
    device.install(build_version(without=["thanks"]))
    device.calibrate()
    device.teach("help", "help")
    open_studio().assign("help", ("Help me", None))
    report = device.install(build_version(without=["help"], thanks="help"))
    assert "acme's help is off" in report
    assert "the calibration goes on without help" in report
    assert device.get_outputs("help", "two") == ["Help me", "two"]


def test_own_sign_outranks_a_new_trained_sign_of_its_movement(maker):
    device = Device(maker)
    device.install(build_version(without=["please"]))
    device.calibrate()
    device.teach("kindly", "please")
    assert "acme's please is off, as it looks like their own kindly" in device.install(train_model())
    assert device.get_outputs(*["please"] * 3) == ["kindly"] * 3


def test_export_restores_onto_a_version_with_other_labels(personalized, tmp_path, monkeypatch):
    export_takes(personalized.profile, "", path := tmp_path / "mine.npz", pytest.fail)
    personalized.install(build_version(water="agua", no="nein", thanks="tea"))
    assert "from 0 takes" in open_studio().teach_from([path])
    monkeypatch.setenv("HANDSAY_HOME", str(tmp_path / "another device"))
    personalized.maker.update()
    open_studio().teach_from([path])
    assert personalized.get_outputs("own", "water", "no", "thanks") == ["Tea, please", "I am thirsty", "", ""]


def test_export_is_private_even_in_a_shared_directory(device, tmp_path):
    device.teach("tea")
    tmp_path.chmod(0o2770)
    (path := tmp_path / "mine.npz").touch(0o644)
    export_takes(device.profile, "", path, pytest.fail)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_damaged_files_are_named_and_do_not_stop_an_update(personalized):
    (other := open_profile("bo", may_be_new=True)).add(Change("acme"))
    (other.folder / "profile.json").write_text("{")
    assert "profile.json is damaged" in handsay("wearer").stdout
    next(personalized.profile.folder.glob("vocabularies/*")).write_text("{}")
    (home() / "habits.json").write_text("{")
    report = personalized.install(train_model())
    assert report.startswith(f"Installed acme version 2. Skipped the wearer bo: {other.folder}/profile.json is damaged")
    assert "me's signs are matched with acme's by name alone" in report
    assert (other.folder / "profile.json").read_text() == "{"


def rename_in_vocabulary(vocabulary, renames):
    vectors = {
        field: {renames.get(label, label): vector for label, vector in getattr(vocabulary, field).items()}
        for field in ("prototypes", "postures")
    }
    labels = tuple(renames.get(label, label) for label in vocabulary.labels)
    return msgspec.structs.replace(vocabulary, labels=labels, **vectors)


@pytest.mark.parametrize(
    "recipes",
    [
        (edge.Recipe(augment=False), edge.Recipe(augment=False, seed=1)),
        (edge.SentenceRecipe(), edge.SentenceRecipe(seed=1)),
    ],
)
def test_labels_are_matched_across_seeds(recipes):
    models = [edge.train(simulated_takes(2, 2, first=10 * n), recipe) for n, recipe in enumerate(recipes)]
    old, new = map(extract_vocabulary, models)
    match = match_labels(old, rename_in_vocabulary(new, {"water": "agua"}))
    assert (match.mapping, match.disputed) == ({label: label for label in LABELS} | {"water": "agua"}, {})
    swapped = rename_in_vocabulary(new, {"water": "help", "help": "water"})
    assert match_labels(old, swapped).disputed == {"water": "help", "help": "water"}


def test_swapped_letters_are_disputed(alphabet):
    old, new = extract_vocabulary(alphabet), extract_vocabulary(alphabet.adapt([], ["C", "W"]))
    assert match_labels(old, new).mapping == {label: label for label in new.labels}
    assert match_labels(old, rename_in_vocabulary(new, {"A": "B", "B": "A"})).disputed == {"A": "B", "B": "A"}
