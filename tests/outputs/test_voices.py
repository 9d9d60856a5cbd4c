import subprocess

import pytest

from edge.outputs.speech import Speaker, Voice
from edge.outputs.voices import ENGLISH, MANDARIN, find_glosses, prepare_text, vocabulary_voice, voice_for
from tests.support import needs_speech


@pytest.mark.parametrize(
    ("labels", "voice"),
    [
        ([*"ABCDEFGHIJKLMNOPQRSTUVWXYZ"], ENGLISH),
        ([*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ZH", "CH", "SH", "NG"], MANDARIN),
        (["ni3hao3", "ma1ma"], MANDARIN),
        (["nǐ hǎo", "lǜ", "再见"], MANDARIN),
        (["nihao", "xie_xie", "zaijian"], MANDARIN),
        (["shì", "bù", "shéi"], MANDARIN),
        (["ni hao", "xie xie", "OK"], MANDARIN),
        (["me", "you", "name", "man"], ENGLISH),
        (["ciao", "hello"], ENGLISH),
        (["café", "olé"], ENGLISH),
        (["1", "2", "3"], ENGLISH),
        (["a" * 199 + "x"], ENGLISH),
    ],
)
def test_a_vocabularys_language(labels, voice):
    assert vocabulary_voice(labels) == voice


def test_characters_and_tone_marks_are_mandarin_in_any_vocabulary():
    assert [voice_for(text, ENGLISH) for text in ("谢谢", "mā", "thanks", "Māori Dvořák")] == [MANDARIN] * 2 + [
        ENGLISH
    ] * 2


@needs_speech
@pytest.mark.parametrize(("chosen", "heard"), [("", MANDARIN), ("de", "de")])
def test_a_spelled_pinyin_word_is_heard_in_mandarin_unless_a_voice_is_named(sound_card, chosen, heard):
    speaker = Speaker(Voice(chosen), ["A", "ZH", "CH", "SH", "NG"], lambda _: None)
    speaker.say("ZHANG")
    speaker.close(lambda: False)
    expected = subprocess.run(["espeak-ng", "-v", heard, "-z", "--stdout", "zhang"], capture_output=True).stdout[44:]
    assert sound_card.read_bytes().strip(b"\0") == expected.strip(b"\0") != b""


@needs_speech
@pytest.mark.parametrize(
    ("text", "voice"), [("Доброе утро", "ru"), ("안녕", "ko"), ("水をください", "ja"), ("مرحبا", "ar")]
)
def test_a_script_chooses_a_voice_that_espeak_has(text, voice):
    assert voice_for(text, ENGLISH) == voice
    assert subprocess.run(["espeak-ng", "-q", "-x", "-v", voice, text], capture_output=True, check=True).stdout.strip()


@pytest.mark.parametrize(
    ("text", "voice"),
    [
        ("I take 50 \u03bcg twice a day", ENGLISH),
        ("50 \u00b5g", ENGLISH),
        ("10 Ω", ENGLISH),
        ("β-blockers", ENGLISH),
        ("My name is 王", ENGLISH),
        ("Please call Иван for me", ENGLISH),
        ("β", "el"),
        ("Θέλω νερό", "el"),
        ("Дайте ibuprofen", "ru"),
        ("Дайте мне 50 \u03bcg", "ru"),
        ("我要 iPhone", MANDARIN),
        ("X光", MANDARIN),
        ("打开Wi-Fi", MANDARIN),
        ("我每天都要吃两次药了の", MANDARIN),
        ("東京駅へ行く", "ja"),
        ("コーヒー", "ja"),
        ("मुझे पानी चाहिए please", "hi"),
        ("", ENGLISH),
    ],
)
def test_voice_follows_main_script(text, voice):
    assert voice_for(text, ENGLISH) == voice


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("I need US dollars", [], "I need US dollars"),
        ("I need US dollars", [*"IUS"], "I need US dollars"),
        ("IT", [], "IT"),
        ("IT", ["IT", "hello", "water"], "IT"),
        ("IT", ["IT", "HELLO", "WATER"], "it"),
        ("IT", [*"ABIT"], "it"),
        ("IT", [*"IT", "hello", "water", "yes"], "it"),
        ("Take me to the ER", [*"ABER", "ER"], "Take me to the ER"),
        ("HELP US", [], "help us"),
        ("THANK_YOU", [], "thank you"),
        ("Some water for US", ["US", "FOR", "Some water"], "Some water for us"),
    ],
)
def test_only_acronyms_keep_their_capitals(text, labels, expected):
    assert prepare_text(text, find_glosses(labels)) == expected
