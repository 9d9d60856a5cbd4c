from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import edge
from edge.cli.options import chosen_names
from edge.features.finder import TakeFinder
from edge.runtime.setup import models_in_use
from edge.runtime.studio import Studio
from edge.store.wearers import Hookup, open_profile
from edge.vision.view import View
from edge.workflows.exchange import export_takes
from edge.workflows.prompter import NoTake
from edge.workflows.teaching import Teacher, bring_back
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner
from tests.hands import Performance
from tests.support import said, simulated_takes
from tests.wearer import Wearer, flex_alone

BASE_SIGNS = ["hello", "yes", "no", "one", "stop", "please", "thanks"]


@pytest.fixture(scope="module")
def base():
    return edge.train(simulated_takes(5, 2, BASE_SIGNS))


@pytest.fixture
def notes():
    return []


@pytest.fixture
def teacher(base, tmp_path, notes):
    edge.save(base, tmp_path / "base.handsay")
    return Teacher(open_profile(), str(tmp_path / "base.handsay"), notes.append)


def found_in(frames, batch=7):
    finder = TakeFinder(frames.channels)
    return [found for n in range(0, len(frames), batch) if (found := finder.push(frames[n : n + batch]))]


@pytest.mark.parametrize("change", [lambda frames: frames, flex_alone])
@pytest.mark.parametrize("label", SIGNS)
def test_takes_are_found_to_within_the_way_there_and_back(label, change):
    performance = SimulatedSigner(4).perform([label] * 2, rest_s=1.5)
    found = [(each.sign.times[0], each.sign.times[-1]) for each in found_in(change(performance.frames))]
    np.testing.assert_allclose(found, [sign[1:] for sign in performance.signs], atol=0.4)


@pytest.mark.parametrize(("noise", "slope"), [(0, 0), (0.3, 0), (4, 0), (1, 0.2)])
def test_noise_and_drift_are_no_take(noise, slope):
    values = 300 + np.random.default_rng(0).normal(0, noise, (3000, 5)) + slope * np.arange(3000)[:, None]
    assert not found_in(edge.Frames.at_rate(values.round(), 100))


@pytest.mark.parametrize("change", [lambda frames: frames, flex_alone])
def test_a_vocabulary_grows_from_one_sign(change, notes):
    wearer, teacher = Wearer(8, change=change), Teacher(open_profile(), "my-glove", notes.append)
    assert teacher.model() is None
    teacher.teach(["two"], wearer.prompter())
    assert said(teacher.model(), wearer.performs("no", "two", "help", "two")) == ["two", "two"]
    teacher.teach(["no", "help"], wearer.prompter())
    assert said(teacher.model(), wearer.performs("no", "two", "help")) == ["no", "two", "help"]
    for sign in ("two", "no", "help"):
        teacher.forget(sign)
    assert (teacher.model(), notes) == (None, [])


def test_a_new_sign_is_one_more_reference_and_survives_a_new_base(teacher, base, notes):
    wearer = Wearer(30)
    teacher.teach(["water", "two"], wearer.prompter())
    np.testing.assert_array_equal(teacher.model().metric.table[:-2], base.metric.table)
    everything = [*BASE_SIGNS, "water", "two"]
    assert said(teacher.model(), wearer.performs(*everything)) == everything
    for version in (edge.train(simulated_takes(4, 2, ["yes", "help", "one"], first=10)), base):
        edge.save(version, teacher.name)
        assert teacher.model().labels == (*version.labels, "water", "two")
        assert said(teacher.model(), wearer.performs("water", "yes")) == ["water", "yes"]
    assert notes == []
    edge.save(edge.load("asl-alphabet"), teacher.name)
    assert "water" not in teacher.model().labels
    assert ("kept, but not used" in notes[0], len(teacher.own_takes())) == (True, 6)


def test_a_take_unlike_its_fellows_is_asked_for_again(teacher):
    wearer = Wearer(31, {"drink": ["water", "help", "water"]})
    teacher.teach(["drink"], wearer.prompter())
    assert "Take 2 was unlike the others, so once more." in wearer.heard
    assert [edge.recognize(edge.load("sim-glove"), take).best for take in teacher.own_takes()] == ["water"] * 3


def test_a_sign_that_is_another_is_named(teacher, notes):
    teacher.teach(["hi"], Wearer(32, {"hi": ["hello"]}).prompter())
    assert notes == ["hi is hard to tell from hello; make one of them differently, or forget it"]


def test_replacing_and_forgetting_can_be_undone(teacher):
    wearer = Wearer(33, {"hello": ["water"]})
    frames = wearer.performs("hello", "water", "yes")

    def heard():
        return [
            (sign.recognition.text, sign.start > 3)
            for sign in teacher.model().stream().push(frames)
            if sign.recognition.text
        ]

    at_first = heard()
    teacher.teach(["hello"], wearer.prompter())
    teacher.forget("yes")
    assert heard() == [("hello", True)]
    assert bring_back(teacher.profile).forgets == ("yes",)
    bring_back(teacher.profile, "hello")
    assert heard() == at_first == [("hello", False), ("yes", True)]


def test_a_name_in_parentheses_is_learned_and_never_said(teacher):
    wearer = Wearer(34, {"(scratching)": ["hello"]})
    teacher.forget("hello")
    teacher.teach(["(scratching)"], wearer.prompter())
    assert teacher.model().recognize(wearer.signer.take("hello")) == edge.Recognition("", "", 0)


def test_calibration_takes_under_30_seconds_and_fits_another_glove(teacher):
    def stiffer(frames):
        return replace(frames, values=frames.values * ([0.55] * 5 + [1] * 6) + ([260] * 5 + [0] * 6))

    wearer = Wearer(35, change=stiffer)
    frames = wearer.performs(*BASE_SIGNS)
    assert len(said(teacher.model(), frames)) < 4
    teacher.calibrate(teacher.postures(), wearer.prompter())
    assert wearer.clock.seconds < 30
    assert said(teacher.model(), frames) == BASE_SIGNS


def test_calibrating_with_the_wrong_signs_changes_nothing(teacher):
    signs = teacher.postures()
    wearer = Wearer(36, {sign: [other] for sign, other in zip(signs, signs[1:] + signs[:1], strict=True)})
    with pytest.raises(edge.HandsayError, match="looked like other signs"):
        teacher.calibrate(signs, wearer.prompter())
    assert not teacher.profile.choices().changes


def test_a_wearer_who_stops_loses_only_the_sign_under_way(teacher):
    with pytest.raises(NoTake, match="saw no sign in 60 s"):
        teacher.teach(["water", "two"], Wearer(37, {"two": ["two", None]}).prompter())
    assert [take.label for take in teacher.own_takes()] == ["water"] * 3


class Speller(Wearer):
    """Before a camera, with the hand out of sight at rest."""

    def __init__(self, makes):
        super().__init__(makes=makes)
        self._ahead, self._seed = np.empty((0, len(View().channels))), 0

    def take(self, seconds):
        if not seconds:
            return None
        if not len(self._ahead):
            shown = Performance(self._seed % 2).wait(0.2)
            if self._to_sign:
                self._to_sign.popleft()(shown).lower(0.3)
            self._ahead = in_view(shown).values
        values, self._ahead = self._ahead[:1], self._ahead[1:]
        self.clock.seconds += 1 / 30
        return edge.Frames([self.clock.seconds], values, View().channels)


def in_view(performance):
    values = performance.frames().values
    values = np.pad(values, ((0, 0), (0, len(View().channels) - values.shape[1])), constant_values=np.nan)
    return edge.Frames.at_rate(values, 30, View().channels)


def holding(shape):
    return [lambda performance: performance.shape(shape, 1.2)]


def test_an_alphabet_gains_and_replaces_shapes(notes):
    teacher = Teacher(open_profile(), "asl-alphabet", notes.append)
    teacher.forget("W")
    teacher.teach(["ZH", "Z"], Speller({"ZH": holding("open"), "Z": holding("W")}).prompter())
    word = Performance(0).shape("open").shape("A").shape("W").shape("B").lower()
    assert (said(teacher.model(), in_view(word)), notes) == (["ZHAZB"], [])
    assert [stroke.label for stroke in teacher.model().strokes] == ["J"]


def test_a_camera_learns_its_first_sign_from_nothing(notes):
    def wave(performance):
        return performance.shape("open", 0).shift(1, 0, 0.3).shift(-2, 0, 0.4).shift(2, 0, 0.4).shift(-1, 0, 0.3)

    teacher = Teacher(open_profile(), "my-camera", notes.append)
    teacher.teach(["hello"], Speller({"hello": [wave]}).prompter())
    assert said(teacher.model(), in_view(wave(Performance(0).spell("CAT").lower()).lower())) == ["hello"]


def test_the_chinese_letters_ship():
    letters = chosen_names(None, "chinese-letters")
    assert (len(letters), letters[0], letters[-4:]) == (30, "A", ["ZH", "CH", "SH", "NG"])


def test_own_signs_join_the_models_of_their_own_glove(teacher, notes):
    def in_use(*named):
        return list(models_in_use(Hookup(("serial:x",)), teacher.profile, named, notes.append).models)

    own = Teacher(teacher.profile, "my-glove", notes.append)
    own.teach(["two"], Wearer(8, change=flex_alone).prompter())
    assert (in_use(), in_use(teacher.name)) == (["my-glove"], [teacher.name])
    own.forget("two")
    own.teach(["water"], Wearer(8).prompter())
    assert (in_use(teacher.name), "water" in own.model().labels, notes) == ([teacher.name, "my-glove"], True, [])


def test_calibration_takes_teach_no_sign(teacher):
    teacher.calibrate(teacher.postures(), Wearer(35).prompter())
    edge.save(older := edge.train(simulated_takes(3, 2, BASE_SIGNS[:3])), teacher.name)
    assert (teacher.own_takes(), teacher.model().labels) == ([], older.labels)


def test_one_letter_among_words_does_not_make_them_letters():
    studio = Studio(Hookup(("camera",)))
    assert studio.teacher("", ["hello", "I", "water"]).name == "my-camera"
    assert studio.teacher("", chosen_names(None, "chinese-letters")).name == "asl-alphabet"
    assert studio.repertoire.known_as("a") == "A"


@pytest.mark.parametrize("model", ["sim-glove", "my-glove"])
def test_a_taught_sign_is_renamed_with_its_phrase_and_a_trained_one_says_the_name(model):
    wearer, studio = Wearer(3, {"agua": ["water"]}), partial(Studio, Hookup(("sim",)), models=[model])
    (teacher := Teacher(open_profile(), model, lambda _: None)).teach(["agua"], wearer.prompter())
    studio().assign("agua", ("Agua, por favor", None))
    count = len(teacher.own_takes())
    assert studio().rename("AGUA", "eau") == "Renamed agua to eau."
    assert ({"agua", "eau"} & {*teacher.model().labels}, len(teacher.own_takes())) == ({"eau"}, count)
    assert studio().repertoire.texts(["eau"]) == ("Agua, por favor",)
    if model == "sim-glove":
        with pytest.raises(edge.HandsayError, match="a sign yes already"):
            studio().rename("eau", "yes")
        assert studio().rename("yes", "oui") == "A trained sign keeps its name, but now yes says oui."


def test_an_old_export_goes_to_its_own_model_and_costs_nothing_taught_since(tmp_path):
    wearer, profile = Wearer(3, {"mum": ["water"], "tea": ["help"]}), open_profile()
    (teacher := Teacher(profile, "sim-glove", lambda _: None)).teach(["mum", "tea"], wearer.prompter())
    teacher.forget("tea")
    export_takes(profile, "", tmp_path / "mine.npz", pytest.fail)
    teacher.teach(["tea"], wearer.prompter())
    assert "0 takes, for me in sim-glove. The other 3 were" in Studio().teach_from([tmp_path / "mine.npz"])
    assert [take.label for take in teacher.own_takes()] == ["mum"] * 3 + ["tea"] * 3
