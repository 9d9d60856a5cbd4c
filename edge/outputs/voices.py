"""Preparing a text for espeak-ng: its voice, when the user has named none, and its letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby

ENGLISH = "en-us"
MANDARIN = "cmn-latn-pinyin"
"""It reads characters and pinyin. Plain `cmn` reads pinyin as English."""

_BY_SCRIPT = {
    "ARABIC": "ar",
    "BENGALI": "bn",
    "CJK": MANDARIN,
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "HANGUL": "ko",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
}
_WORDS_PER_CHARACTER = {"CJK": 0.5, "HIRAGANA": 0.5, "KATAKANA": 0.5}
"""These scripts put no spaces between words."""
_MIN_KANA_FRACTION = 0.2
"""Text whose characters and kana are this fraction kana is Japanese."""
_CHARACTERS = re.compile("[\u3400-\u9fff]")
_SYLLABLE = re.compile(
    r"([zcs]h|[bpmfdtnlgkhjqxrzcsyw])?"
    r"(i?ang|uang|[ei]ng|i?ong|[iuv]?an|[eiuv]n|u?ai|i?ao|ou|ei|i[aeu]|u[aoie]|ve|er|[aeiouv])[1-5]?"
)
_UNLIKE_ENGLISH = re.compile(r"[\u0304\u030c1-5]|zh|x[iu]|q[iv]|ao|iu")
"""The first and third tones' marks, tone numbers, and spellings that few other languages have."""


def voice_for(text: str, vocabulary_voice: str) -> str:
    """Return the voice of the script that has most of the words in `text`. For Latin, that is `vocabulary_voice`."""
    word_counts = _count_words_by_voice(text)
    if word_counts["ja"] >= _MIN_KANA_FRACTION * (word_counts["ja"] + word_counts[MANDARIN]):
        word_counts["ja"] += word_counts.pop(MANDARIN, 0)
    # Latin loses a tie: the other voices can read a Latin word, but an English voice can't read theirs.
    voice = max(word_counts, key=lambda each: (word_counts[each], bool(each)))
    if voice and word_counts[voice]:
        return voice
    return MANDARIN if _is_pinyin([text], r"[\u0304\u030c]") else vocabulary_voice


def find_glosses(labels: Sequence[str]) -> frozenset[str]:
    """Return the capital letters in `labels`, and its words in capitals unless those are few, and so are acronyms."""
    letters = {label for label in labels if len(label) == 1 and label.isupper()}
    words = [label for label in labels if len(label) > 1]
    capitalized = [word for word in words if word.isupper()]
    if len(capitalized) <= max(len(words) / 2, 1):
        return frozenset(letters)
    return frozenset(letters.union(*map(_split_words, capitalized)))


def prepare_text(text: str, glosses: Collection[str]) -> str:
    """Return `text` as plain words, with acronyms in their own case: espeak-ng spells `US`, and says `us`.

    Capitals mark no acronym in `glosses`, in a word spelled from single-letter glosses, or in a phrase of capitals.
    """
    words = _split_words(text)
    if text.isupper() and (len(words) > 1 or all(letter in glosses for letter in text)):
        return " ".join(words).lower()
    return " ".join(word.lower() if word in glosses and len(word) > 1 else word for word in words)


def vocabulary_voice(labels: Sequence[str]) -> str:
    """Mandarin for the Chinese manual alphabet, and for labels that are mostly pinyin."""
    latin = [label for label in labels if not _CHARACTERS.search(label)]
    alphabet = {"zh", "ch", "sh"} <= {label.lower() for label in labels}
    pinyin = [label for label in latin if _is_pinyin([label], "")]
    mostly = 3 * len(pinyin) >= 2 * len(latin) and _is_pinyin(pinyin, _UNLIKE_ENGLISH.pattern)
    accented = len(latin) > 2 and all(_is_pinyin([label], "[\u0300\u0301]") for label in latin)
    return MANDARIN if alphabet or mostly or accented else ENGLISH


def _split_words(text: str) -> list[str]:
    """Also drop what espeak-ng would interpret: it reads [[...]] as phonemes, and control codes as commands."""
    return re.sub(r"[\[\]_\x00-\x1f]", " ", text).split()


def _count_words_by_voice(text: str) -> defaultdict[str, float]:
    """Count each run of one script as a word. Scripts that have no voice of their own are under the empty string."""
    text = re.sub("[-']", "", unicodedata.normalize("NFKC", text).strip())
    word_counts = defaultdict[str, float](float)
    for script, run in groupby(text, _get_script):
        length = len(list(run))
        is_symbol = script == "GREEK" and length == 1 < len(text)  # as in "50 μg"
        if script and not is_symbol:
            word_count = max(length * _WORDS_PER_CHARACTER.get(script, 0), 1)
            word_counts[_BY_SCRIPT.get(script, "")] += word_count
    return word_counts


def _get_script(character: str) -> str:
    """Return the first word of the Unicode name of a letter or a mark, and an empty string for anything else."""
    is_letter = unicodedata.category(character)[0] in "LM"
    return re.split("[ -]", unicodedata.name(character, ""))[0] if is_letter else ""


def _is_pinyin(texts: Sequence[str], telltale: str) -> bool:
    marked = unicodedata.normalize("NFD", " ".join(texts).lower()).replace("u\u0308", "v")
    words = re.split(r"[\s_'-]+", re.sub("[\u0300-\u030c]", "", marked).strip())
    return bool(re.search(telltale, marked)) and all(map(_is_syllables, words))


def _is_syllables(word: str) -> bool:
    """Tries every way to cut it, in time linear in its length."""
    reached = {0}
    for start in range(len(word)):
        if start in reached:
            reached |= {stop for stop in range(start + 1, start + 8) if _SYLLABLE.fullmatch(word, start, stop)}
    return len(word) in reached
