"""Turning portable functions into machine code, and keeping it on disk.

Numba's cache misses when a function is passed in, goes stale when a callee in another file
changes, and cannot hold generated code. So each kernel is a tiny generated module, named by a hash
of its text and of this package's files, and that module is what Numba caches.
"""

import hashlib
import importlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from surefit.kernels.primitives import PORTABLE, portable

_lock = threading.RLock()
_registered = 0


def _new_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)


@cache
def compiled(
    function: Callable[..., Any], *fixed: Callable[..., Any], any_order: bool = False
) -> Callable[..., Any]:
    """`function` as a kernel that releases the GIL, with its first arguments set to `fixed`.

    `any_order` lets the compiler regroup sums, so that a plain loop is vectorised.
    """
    with _lock:
        import numba

        from surefit.kernels.simd.pack import KERNEL

        module = generated_module(_calling("kernel", function, fixed))
        _register_portable()
        path = _save(module)
        flags = {**KERNEL, "fastmath": {"reassoc", "contract"}} if any_order else KERNEL
        return numba.njit(module.kernel, nogil=True, cache=path is not None, **flags)


@cache
def portable_partial(
    function: Callable[..., Any], *fixed: Callable[..., Any]
) -> Callable[..., Any]:
    """`functools.partial` for portable functions."""
    return portable(generated_module(_calling("partial", function, fixed)).partial)


def _calling(name: str, function: Callable[..., Any], fixed: tuple[Any, ...]) -> str:
    """The source of a function that calls `function` with `fixed` and then its own arguments."""
    functions = (function, *fixed)
    names = [f"f{k}" for k in range(len(functions))]
    free = ", ".join(f"a{k}" for k in range(function.__code__.co_argcount - len(fixed)))
    lines = [f"from {f.__module__} import {f.__name__} as {n}" for f, n in zip(functions, names)]
    lines += [f"def {name}({free}):", f"    return f0({', '.join([*names[1:], free])})"]
    return "\n".join(lines) + "\n"


def tiered(fused: bool, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` compiled or as it is."""
    return compiled(function) if fused else function


def generated_module(source: str) -> ModuleType:
    """Run source that this package wrote, as a module whose functions `compiled` can import."""
    name = "surefit_kernel_" + hashlib.sha256(source.encode()).hexdigest()[:24]
    with _lock:
        if name not in sys.modules:
            module = ModuleType(name)
            module.__dict__.update(__file__=str(_folder() / f"{name}.py"), __source__=source)
            exec(compile(source, module.__dict__["__file__"], "exec"), module.__dict__)
            sys.modules[name] = module
        return sys.modules[name]


def _register_portable() -> None:
    global _registered
    from numba.extending import register_jitable

    from surefit.kernels.simd.pack import INLINE

    importlib.import_module("surefit.kernels.simd")
    for function in PORTABLE[_registered:]:
        register_jitable(**INLINE)(function)
        _registered += 1


@cache
def _folder() -> Path:
    from platformdirs import user_cache_path

    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        text = path.read_bytes()
        if b"portable" in text or "kernels" in path.relative_to(package).parts:
            digest.update(text)
    root = os.environ.get("SUREFIT_CACHE") or user_cache_path("surefit")
    return Path(root) / digest.hexdigest()[:16]


def _save(module: ModuleType) -> Path | None:
    """Put the module where Numba looks for it; None if that folder cannot be written."""
    path = Path(module.__dict__["__file__"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            if not path.exists():
                draft = Path(scratch, path.name)
                draft.write_text(module.__source__, encoding="utf-8")
                draft.replace(path)
    except OSError:
        return None
    return path
