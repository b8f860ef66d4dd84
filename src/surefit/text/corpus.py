"""Documents, from text files and JSON Lines."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from surefit.data.paths import existing_file
from surefit.errors import InputError, listing, setting
from surefit.writing import Location, protect

MOST_BYTES = 100_000_000
_END_OF_DOCUMENT = "<|endoftext|>"


class Corpus:
    """A list of documents. No context reaches from one into the next."""

    def __init__(self, documents: str | Iterable[str]) -> None:
        """Each string is a document, or several that end at <|endoftext|>."""
        self.documents: list[str] = []
        for text in documents if _is_several(documents) else [documents]:
            if not isinstance(text, str):
                raise InputError(f"A document must be a string, not {type(text).__name__}.")
            self.documents += text.split(_END_OF_DOCUMENT)

    @classmethod
    def read(cls, *files: Location, field: str = "text", encoding: str = "utf-8") -> "Corpus":
        """From plain text, and from JSON Lines (.jsonl or .ndjson).

        A line of JSON is a string, or an object that has the document in `field`.
        """
        paths = [existing_file(file) for file in files]
        if (size := sum(path.stat().st_size for path in paths)) > MOST_BYTES:
            raise InputError(
                f"The corpus is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES / 1e6:,.0f} MB."
            )
        return cls(text for path in paths for text in _documents(path, field, encoding))


Source: TypeAlias = Corpus | Location | Iterable[Location]


def open_corpus(source: Source) -> Corpus:
    if isinstance(source, Corpus):
        return source
    files = list(source) if _is_several(source) else [source]  # type: ignore[arg-type]
    for file in files:
        if isinstance(file, str) and file.count(" ") > 3 and not os.path.exists(file):
            raise InputError(
                f"There is no file {file[:60]!r}. If that is the text itself, give Corpus(text)."
            )
    return Corpus.read(*files)


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def _documents(path: Path, field: str, encoding: str) -> Iterator[str]:
    protect(path)
    text = _text(path, encoding)
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        yield text
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield _document(line, field, f"Line {number:,} of {str(path)!r}")


def _text(path: Path, encoding: str) -> str:
    advice = f"If it is in another encoding, name that, as in {setting('encoding', 'utf-16')}."
    try:
        text = path.read_bytes().decode(encoding)
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}.") from None
    except UnicodeError:
        raise InputError(f"{str(path)!r} is not {encoding.upper()} text. {advice}") from None
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"{str(path)!r} is not text: it holds zero bytes. {advice}")
    return text.removeprefix("\ufeff")


def _document(line: str, field: str, place: str) -> str:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not JSON: {getattr(error, 'msg', error)}.") from None
    if isinstance(record, dict):
        if field not in record:
            raise InputError(
                f"{place} has no field {field!r}; it has {listing(map(repr, record)) or 'none'}. "
                f"Name the one that holds the text with {setting('field', 'NAME')}."
            )
        record = record[field]
    if not isinstance(record, str):
        raise InputError(f"{place} holds {json.dumps(record)[:40]} where the text should be.")
    # JSON can spell half of a surrogate pair, which could never be printed.
    return record.encode(errors="ignore").decode()
