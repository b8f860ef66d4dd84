import json

import pytest
from command import surefit
from stories import PERPLEXITY, stories

import surefit as sf
from surefit.solvers.averaging import Averaging

SMALL = "--embedding-dim", 16, "--epochs", 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    (folder / "a.txt").write_text("\n<|endoftext|>\n".join(stories(60)))
    (folder / "b.jsonl").write_text("\n".join(json.dumps({"body": s}) for s in stories(60, 1)))
    files = folder / "a.txt", folder / "b.jsonl", "--field", "body"
    done = surefit("text", "train", *files, "--save", folder / "model", "--json", *SMALL)
    assert (done.status, done.err, json.loads(done.out)["tokens"]) == (0, "", 2400)
    return folder


def test_evaluate(folder):
    result = json.loads(
        surefit("text", "evaluate", folder / "model", folder / "a.txt", "--json").out
    )
    assert [*result] == ["perplexity", "tokens", "unknown_rate", "top1_accuracy", "top5_accuracy"]
    assert result["perplexity"] == pytest.approx(PERPLEXITY, rel=0.1)


def test_generate_prints_the_text_alone_and_its_remarks_apart(folder):
    done = surefit("text", "generate", folder / "model", "Zebra", "--words", 7, "--seed", 3)
    with pytest.warns(UserWarning):
        assert done.out == sf.load(folder / "model").generate("Zebra", 7, seed=3) + "\n"
    assert done.status == 0
    assert "has 1 word" in done.err
    assert "lacks 'zebra'" in done.err


def test_suggest(folder):
    arguments = "text", "suggest", folder / "model", "the dog wants some", "--top", 2
    word, probability = surefit(*arguments).out.splitlines()[0].split()
    first, _ = json.loads(surefit(*arguments, "--json").out)
    assert first == {"word": "meat", "probability": pytest.approx(float(probability), 1e-3)}
    assert word == "meat"


def test_ctrl_c_saves_the_model(folder, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Averaging, "advance", interrupted)
    done = surefit("text", "train", folder / "a.txt", "--save", tmp_path / "model", *SMALL)
    assert done.status == 130
    assert sf.load(tmp_path / "model").interrupted


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"two words", "too short"), (b"PK\3\4\xff\0", "--encoding")],
)
def test_bad_corpora(tmp_path, content, message):
    (tmp_path / "corpus").write_bytes(content)
    done = surefit("text", "train", tmp_path / "corpus", "--save", tmp_path / "model")
    assert (done.status, done.out, (tmp_path / "model").exists()) == (2, "", False)
    assert message in done.err


def test_the_corpus_is_never_overwritten_and_models_are_not_confused(folder, tmp_path):
    assert (
        "is an input" in surefit("text", "train", folder / "a.txt", "--save", folder / "a.txt").err
    )
    sf.fit(sf.Linear(), [1, 2, 3], [1, 2, 4]).save(tmp_path / "line")
    assert "not a next-word model" in surefit("text", "generate", tmp_path / "line").err
    assert "is a next-word model" in surefit("predict", folder / "model", folder / "a.txt").err
