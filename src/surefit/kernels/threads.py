"""One pool of threads for serial kernels that release the GIL.

Numba's `parallel=True` is avoided: OpenMP kills forked children and fights BLAS's threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from surefit.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_PREFIX = "surefit-worker"
_this_thread = threading.local()


@cache
def thread_count() -> int:
    if asked := os.environ.get("SUREFIT_THREADS"):
        if not asked.strip().isdecimal():
            raise InputError(f"SUREFIT_THREADS must be a whole number, not {asked!r}.")
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_PREFIX)


def _alone() -> bool:
    if thread_count() == 1 or getattr(_this_thread, "alone", False):
        return True
    return threading.current_thread().name.startswith(_PREFIX)


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Meanwhile this thread does its own work, as when it is already one of someone else's pool."""
    before, _this_thread.alone = getattr(_this_thread, "alone", False), True
    try:
        yield
    finally:
        _this_thread.alone = before


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None. Each is made while the caller works on the one before."""
    if _alone():
        yield from items
        return
    item = next(items, None)
    while item is not None:
        coming = _pool().submit(next, items, None)
        yield item
        item = coming.result()


def in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` across the pool. Few results wait at a time, so they may be large."""
    if len(items) == 1 or _alone():
        yield from map(work, items)
        return
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(_pool().submit(work, item))
            if len(waiting) > 2 * thread_count():
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        # Kernels read the caller's arrays by address, so none may outlive this call.
        for future in waiting:
            if not future.cancel():
                future.exception()


class _BlasLimit:
    """Holds BLAS to one thread while any fit asks for it; the limit is global to the process."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limit: Any = None


_blas = _BlasLimit()


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS's threads spin after each call, which would take the cores from the pool."""
    blas = _blas
    with blas.lock:
        if not blas.holders:
            blas.limit = _controller().limit(limits=1, user_api="blas")
        blas.holders += 1
    try:
        yield
    finally:
        with blas.lock:
            blas.holders -= 1
            if not blas.holders:
                blas.limit.restore_original_limits()


def _after_fork() -> None:
    """The child has none of the parent's threads, so none of them will lift its limit."""
    global _blas
    _pool.cache_clear()
    if _blas.holders:
        _blas.limit.restore_original_limits()
    _blas = _BlasLimit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
