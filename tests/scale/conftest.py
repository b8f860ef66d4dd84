import pytest

from surefit.data.parts import sizes


@pytest.fixture
def stream(monkeypatch):
    """Call this, and even a small file is streamed, in several parts that are not kept."""

    def start(**changes):
        small = {"PART_CELLS": 4000, "TEXT_BYTES": 30_000, "KEPT_BYTES": 0, "HEAD_ROWS": 100}
        small |= {"STREAMED_FROM_BYTES": 0, "GLANCED_FROM_BYTES": 0}
        for name, value in (small | changes).items():
            monkeypatch.setattr(sizes, name, value)

    return start
