"""A gradient and a Hessian in symbols, laid out as text and as LaTeX."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import sympy

from surefit.models.formulas.printing import as_latex, as_text
from surefit.results.layout import visible

Line = tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """Print it, or read its SymPy expressions. For a model, each is a mean over the rows."""

    parameters: list[Any]
    abbreviations: dict[Any, Any]
    """Symbols that the printed lines use. A later one may refer to an earlier one."""
    symbol: Any
    short_value: Any
    short_gradient: list[Any]
    short_hessian: dict[tuple[int, int], Any]
    """The entries on and above the diagonal that are not zero."""
    over_rows: bool
    remarks: list[str]

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def value(self) -> Any:
        return self._spelt_out(self.short_value)

    @property
    def gradient(self) -> list[Any]:
        return list(map(self._spelt_out, self.short_gradient))

    @property
    def hessian(self) -> Any:
        matrix = sympy.zeros(len(self.parameters))
        for (j, k), entry in self.short_hessian.items():
            matrix[j, k] = matrix[k, j] = self._spelt_out(entry)
        return matrix

    @property
    def text(self) -> str:
        def order(over: list[Any]) -> str:
            below = " ".join(f"∂{as_text(each)}" for each in dict.fromkeys(over))
            return f"∂{'²' * (len(over) - 1)}{self.symbol}/{below}{'²' * (over[1:] == over[:1])}"

        lines = []
        for heading, section in self._sections(as_text, order, "(1/n) Σ {}", "({})"):
            width = max(len(left) for left, _ in section)
            lines += ["", heading] * bool(heading)
            lines += [f"{'  ' * bool(heading)}{left:{width}} = {right}" for left, right in section]
        return "\n".join(map(visible, lines + [""] * bool(self.remarks) + self.remarks))

    @property
    def latex(self) -> str:
        """One `aligned` environment, for display mathematics."""

        def order(over: list[Any]) -> str:
            below = r" \, ".join(rf"\partial {as_latex(each)}" for each in dict.fromkeys(over))
            above = rf"\partial{'^2' * (len(over) - 1)} {as_latex(self.symbol)}"
            return rf"\frac{{{above}}}{{{below}{'{}^2' * (over[1:] == over[:1])}}}"

        forms = r"\frac{{1}}{{n}} \sum {}", r"\left({}\right)"
        sections = [
            " \\\\\n".join(f"{left} &= {right}" for left, right in section)
            for _, section in self._sections(as_latex, order, *forms)
        ]
        return "\\begin{aligned}\n" + " \\\\[1em]\n".join(sections) + "\n\\end{aligned}"

    def _sections(
        self, show: Callable[[Any], str], order: Callable[[list[Any]], str], mean: str, group: str
    ) -> Iterator[tuple[str, list[Line]]]:
        def whole(entry: Any) -> str:
            if not self.over_rows or entry.is_number:
                return show(entry)
            loose = entry.is_Add or entry.could_extract_minus_sign()
            return mean.format(group.format(show(entry)) if loose else show(entry))

        yield "", [(show(self.symbol), whole(self.short_value))]
        if self.abbreviations:
            yield "where", [(show(name), show(part)) for name, part in self.abbreviations.items()]
        yield (
            "Gradient",
            [(order([p]), whole(g)) for p, g in zip(self.parameters, self.short_gradient)],
        )
        if self.short_hessian:
            pairs = {
                (self.parameters[j], self.parameters[k]): h
                for (j, k), h in self.short_hessian.items()
            }
            yield "Hessian", [(order(list(pair)), whole(entry)) for pair, entry in pairs.items()]

    def _spelt_out(self, expression: Any) -> Any:
        for name, part in reversed(self.abbreviations.items()):
            expression = expression.xreplace({name: part})
        return expression

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        """A notebook typesets the mathematics, and leaves the remarks as they are."""
        remarks = "<br>".join(map(escape, self.remarks))
        return (
            f"<div>$${escape(self.latex)}$$</div>"
            f'<p class="tex2jax_ignore mathjax_ignore">{remarks}</p>'
        )
