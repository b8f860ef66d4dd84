"""`surefit text`."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import surefit as sf
from surefit.cli.conventions import show
from surefit.cli.declaring import INTERRUPTED, Argument, Option
from surefit.errors import InputError
from surefit.writing import check_writable

if TYPE_CHECKING:
    from surefit.text import Corpus, TextModel


Model = Annotated[str, Argument(help="A file that `text train --save` wrote.", metavar="MODEL")]
Prompt = Annotated[str, Argument(help="The words so far.", metavar="PROMPT")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


@dataclass(frozen=True)
class CorpusOptions:
    corpus: Annotated[
        list[str], Argument(help="Files of plain text or JSON Lines.", metavar="CORPUS")
    ]
    field: Annotated[str, Option(help="The text's field in JSON Lines.", metavar="NAME")] = "text"
    encoding: Annotated[str, Option(help="Of the files.", metavar="NAME")] = "utf-8"

    def read(self) -> "Corpus":
        from surefit.text import Corpus

        return Corpus.read(*self.corpus, field=self.field, encoding=self.encoding)


def train(
    files: CorpusOptions,
    save: Annotated[str, Option(help="Write the model to this file.", metavar="MODEL")],
    context: Annotated[int, Option(help="How many words the model sees.", metavar="N")] = 4,
    min_count: Annotated[
        int, Option(help="Words seen fewer times share one unknown token.", metavar="N")
    ] = 2,
    max_words: Annotated[int, Option(help="The cap on the vocabulary.", metavar="N")] = 50_000,
    embeddings: Annotated[
        Literal["learned", "random"], Option(help="Random ones stay as they were drawn.")
    ] = "learned",
    embedding_dim: Annotated[int, Option(help="The size of an embedding.", metavar="N")] = 128,
    counts: Annotated[bool, Option(help="Mix in smoothed counts of word sequences.")] = True,
    epochs: Annotated[
        float | None, Option(help="The most passes over the text.", metavar="X")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same model.", metavar="N")] = 0,
    as_json: AsJson = False,
) -> None:
    """Train a model on your text.

    Training ends when it stops gaining on a part of the text that is set aside. Ctrl-C saves the
    best model so far. A document ends at <|endoftext|>, with its file, or with its line of JSON.
    """
    from surefit import text

    corpus = files.read()
    check_writable(save)
    model = text.train(
        corpus,
        context=context,
        min_count=min_count,
        max_words=max_words,
        embeddings=embeddings,
        embedding_dim=embedding_dim,
        counts=counts,
        epochs=epochs,
        seed=seed,
    )
    model.save(save)
    show(model, as_json)
    if model.interrupted:
        sys.exit(INTERRUPTED)


def generate(
    model: Model,
    prompt: Prompt = "",
    words: Annotated[int, Option(help="How many words to add.", metavar="N")] = 50,
    temperature: Annotated[float, Option(help="Lower is more predictable.", metavar="X")] = 1.0,
    top_k: Annotated[int | None, Option(help="Draw from the N likeliest.", metavar="N")] = None,
    top_p: Annotated[
        float, Option(help="Draw from the likeliest that hold this share.", metavar="X")
    ] = 1.0,
    greedy: Annotated[bool, Option("--greedy", help="Always take the likeliest word.")] = False,
    seed: Annotated[
        int | None, Option(help="The same seed gives the same text.", metavar="N")
    ] = None,
) -> None:
    """Continue a prompt."""
    with _remarks_shown():
        written = _load(model).generate(
            prompt,
            words,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
            greedy=greedy,
            seed=seed,
        )
    print(written)


def evaluate(model: Model, files: CorpusOptions, as_json: AsJson = False) -> None:
    """Print the perplexity and accuracy on unseen text."""
    result = _load(model).evaluate(files.read())
    show(result, as_json)


def suggest(
    model: Model,
    prompt: Prompt = "",
    top: Annotated[int, Option(help="How many words to list.", metavar="N")] = 5,
    prefix: Annotated[str, Option(help="Only words that begin so.", metavar="LETTERS")] = "",
    as_json: AsJson = False,
) -> None:
    """List the likeliest next words, with their probabilities."""
    with _remarks_shown():
        found = _load(model).suggest(prompt, top, prefix=prefix)
    if as_json:
        print(json.dumps([each._asdict() for each in found], indent=2))
        return
    if not found:
        print(f"surefit: No word of the vocabulary begins with {prefix!r}.", file=sys.stderr)
    width = max((len(each.word) for each in found), default=0)
    for word, probability in found:
        print(f"{word:<{width}}  {probability:.4g}")


def _load(path: str) -> "TextModel":
    from surefit.text import TextModel

    if not isinstance(model := sf.load(path), TextModel):
        raise InputError(f"{path!r} is not a next-word model. Use `surefit predict`.")
    return model


@contextmanager
def _remarks_shown() -> Iterator[None]:
    from surefit.text import PromptWarning

    with warnings.catch_warnings(record=True, action="always", category=PromptWarning) as remarks:
        yield
    for remark in remarks or ():
        print(f"surefit: {remark.message}", file=sys.stderr)
