"""What a word is: whatever lies between white space, in lower case and with no punctuation."""

import re
import string
import unicodedata
from collections.abc import Iterable

# Scripts that put no space between words: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
_LONGEST_MEAN_WORD = 7


class _Deletions(dict[int, int | None]):
    """A table for `str.translate` that looks each character up when it is first met."""

    def __missing__(self, code: int) -> int | None:
        self[code] = None if unicodedata.category(chr(code)).startswith("P") else code
        return self[code]


ASCII_PUNCTUATION = dict.fromkeys(map(ord, string.punctuation))
_ALL_PUNCTUATION = _Deletions(ASCII_PUNCTUATION)


def words_of(
    text: str, by_character: bool = False, punctuation: dict[int, int | None] = _ALL_PUNCTUATION
) -> list[str]:
    """With `by_character`, each character of a script that has no spaces is a word."""
    plain = unicodedata.normalize("NFC", text.translate(punctuation).lower())
    return (re.sub(_UNSPACED, r" \g<0> ", plain) if by_character else plain).split()


def joined(words: Iterable[str], by_character: bool) -> str:
    text = " ".join(words)
    return re.sub(f"(?<={_UNSPACED}) (?={_UNSPACED})", "", text) if by_character else text


def lacks_spaces(documents: Iterable[str]) -> bool:
    """Whether the runs of Chinese, Japanese, Thai and the like are too long to be words."""
    runs = [
        len(run)
        for text in documents
        if not text.isascii() and re.search(_UNSPACED, text)
        for run in re.findall(f"{_UNSPACED}+", text.translate(_ALL_PUNCTUATION))
    ]
    return sum(runs) > _LONGEST_MEAN_WORD * len(runs)
