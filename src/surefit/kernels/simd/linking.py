"""Compiling a function that only kernels call.

Numba optimises every function, and makes machine code of it, together with all that it calls. A
kernel's innermost loops would so be compiled once for each level above them, which would be two
thirds of the wait. Here that is left to the kernel alone.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _ForLinking(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba would write to the function's machine code, of which there is none.
        return SimpleNamespace(set_env=lambda name, environment: None)


class InnerCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _ForLinking(target.codegen(), "inner"), *rest)
