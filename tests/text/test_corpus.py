import json

import numpy as np
import pytest

from surefit import InputError
from surefit.text import Corpus, corpus
from surefit.text.held_out import set_aside
from surefit.text.vocabulary import PADDING, UNKNOWN, learn_vocabulary
from surefit.text.words import joined, lacks_spaces, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"Don\'t," she said -- $5!', "dont she said 5"),
        ("“Don’t,” she said — ¿sí?", "dont she said sí"),
        ("«ПРИВЕТ», Мир…", "привет мир"),
        ("cafe\u0301 CAFÉ\u00a0x", "café café x"),
        ("नमस्ते दुनिया। مرحبا، بالعالم؟", "नमस्ते दुनिया مرحبا بالعالم"),
        ("<unk>", "unk"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_scripts_without_spaces_go_by_character_unless_they_were_split():
    text = "今天天气很好，我们用Python写程序，然后一起去公园散步吧。"
    assert lacks_spaces([text])
    assert not lacks_spaces(["今天 天气 很 好", "plain"])
    words = words_of(text, by_character=True)
    assert words[8:11] == ["用", "python", "写"]
    assert joined(words, True) == "今天天气很好我们用 python 写程序然后一起去公园散步吧"


def test_documents_end_at_the_marker_the_file_and_the_line_of_json(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffa b\r\n<|endoftext|>\r\nc\n\nd".encode())
    lines = [json.dumps({"id": 1, "text": "e\u2028f"}, ensure_ascii=False), "", '"g \\ud800"']
    (tmp_path / "b.jsonl").write_text("\n".join(lines), encoding="utf-8")
    found = Corpus.read(tmp_path / "a.txt", tmp_path / "b.jsonl").documents
    assert [words_of(text) for text in found] == [["a", "b"], ["c", "d"], ["e", "f"], ["g"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", "is not UTF-8 text"),
        ("a.bin", b"abc\0\0\1", "is not text"),
        ("a.jsonl", b'"a"\n{"text": ', "Line 2 of .* is not JSON"),
        ("a.jsonl", b'{"body": "a"}', "no field 'text'; it has 'body'"),
        ("a.jsonl", b'{"text": null}', "holds null"),
    ],
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Corpus.read(tmp_path / name)


def test_a_named_encoding_and_the_limit_on_size(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").write_text("мир", encoding="utf-16")
    assert Corpus.read(path, encoding="utf-16").documents == ["мир"]
    with pytest.raises(InputError, match="no text encoding"):
        Corpus.read(path, encoding="morse")
    monkeypatch.setattr(corpus, "MOST_BYTES", 3)
    with pytest.raises(InputError, match="limit"):
        Corpus.read(path)


def test_contexts_are_padded_and_never_cross_documents():
    vocabulary, samples = learn_vocabulary(Corpus(["b a rare a", "", "a b"]), 2, 2, 10)
    assert vocabulary.words == ("<unk>", "a", "b")
    assert samples.words.tolist() == [2, 1, UNKNOWN, 1, 1, 2]
    none = PADDING
    expected = [[none, none], [2, none], [1, 2], [UNKNOWN, 1], [none, none], [1, none]]
    assert samples.contexts().tolist() == expected


def test_the_cap_keeps_the_commonest_words_of_a_long_document():
    vocabulary, samples = learn_vocabulary(Corpus("ccc bb bb a a a " * 20_000), 1, 1, 2)
    assert vocabulary.words == ("<unk>", "a", "bb")
    assert np.bincount(samples.words).tolist() == [20_000, 60_000, 40_000]


@pytest.mark.parametrize("lengths", [[2], [5], [1, 1], [30] * 400, [200_000]])
def test_whole_passages_are_set_aside(lengths):
    samples = learn_vocabulary(Corpus(["a " * n for n in lengths]), 1, 1, 1)[1]
    training, aside = set_aside(samples, np.random.default_rng(0))
    assert sorted([*training.places, *aside.places]) == samples.places.tolist()
    assert 1 <= len(aside.places) <= max(0.11 * sum(lengths), 1)
    assert (np.diff(aside.places) > 1).sum() <= len(aside.places) / 30
