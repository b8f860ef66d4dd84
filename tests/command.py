"""Running the command, in this process."""

import io
import sys
from typing import NamedTuple
from unittest.mock import patch

from surefit.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


def surefit(*arguments, stdin=b""):
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True)
        for name, content in [("stdin", stdin), ("stdout", b""), ("stderr", b"")]
    }
    status = 0
    with patch.multiple(sys, argv=["surefit", *map(str, arguments)], **streams):
        try:
            main()
        except SystemExit as end:
            status = end.code
    return Done(status, *(streams[name].buffer.getvalue().decode() for name in list(streams)[1:]))
