"""Expressions as text that the parser reads back, and as LaTeX. A name is only ever text."""

import re
from typing import Any

from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

_SUBSCRIPTED = re.compile(r"([A-Za-z]+?)_?([0-9]+(?:_[0-9]+)?)?")
_ESCAPES = {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"\sim{}", " ": r"\ "}
_ESCAPES |= {char: f"\\{char}" for char in "#$%&_{}"}


class _PlusFirst(Printer):
    """b - a, where SymPy would write -a + b."""

    def _as_ordered_terms(self, expression: Any, order: Any = None) -> list[Any]:
        terms = super()._as_ordered_terms(expression, order)
        signs = [term.could_extract_minus_sign() for term in terms]
        return [terms.pop(signs.index(min(signs))), *terms]


class _Text(_PlusFirst, StrPrinter):
    def _print_Symbol(self, symbol: Any) -> str:
        return symbol.name if symbol.name.isidentifier() else f"`{symbol.name}`"

    def _print_Float(self, number: Any) -> str:
        return f"{float(number):.15g}"

    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        # Those within have become ^ already, so this leaves only a quoted name's own stars.
        return re.sub(r"(`[^`]*`)|\*\*", lambda m: m[1] or "^", super()._print_Pow(power, rational))


class _Latex(_PlusFirst, LatexPrinter):
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        if parts := _SUBSCRIPTED.fullmatch(symbol.name):
            stem, index = parts.groups()
            if len(stem) > 1:
                stem = f"\\{stem}" if stem in greek_letters_set else rf"\mathrm{{{stem}}}"
            return f"{stem}_{{{index.replace('_', ',')}}}" if index else stem
        return rf"\mathrm{{{latex_literal(symbol.name)}}}"

    def _print_Function(self, call: Any, exp: str | None = None) -> str:
        if type(call).__module__ and type(call).__module__.startswith("sympy.functions"):
            return super()._print_Function(call, exp)
        arguments = ", ".join(map(self._print, call.args))
        power = "" if exp is None else f"^{{{exp}}}"
        return rf"\operatorname{{{type(call).__name__}}}{power}\left({arguments}\right)"


def latex_literal(text: str) -> str:
    """For use inside \\mathrm."""
    return "".join(_ESCAPES.get(char, char) if char.isprintable() else "?" for char in text)


def as_text(expression: Any) -> str:
    return _Text().doprint(expression)


def as_latex(expression: Any) -> str:
    return _Latex().doprint(expression)
