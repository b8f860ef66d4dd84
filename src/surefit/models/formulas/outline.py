"""A formula's structure, as far as it tells what sizes its parameters could have."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from surefit.kernels.tape import Tape
from surefit.models.formulas.formula import Formula

_KINDS = {
    "Add": "sum",
    "Mul": "product",
    "exp": "exponential",
    **dict.fromkeys(("sin", "cos", "tan", "cot"), "wave"),
    **dict.fromkeys(("abs", "relu", "step", "sign", "max", "min"), "corner"),
}


@dataclass(eq=False)
class Part:
    """One node of the formula.

    `kind` is "known" without parameters, "parameter", "power" with the constant exponent `number`,
    "raised" with any other exponent, one of `_KINDS`, or else "function".
    """

    kind: str
    parts: tuple["Part", ...]
    parameters: frozenset[int]
    inputs: tuple[int, ...]
    expression: Any
    formula: Formula
    number: float = 0.0

    @cached_property
    def tape(self) -> Tape:
        from surefit.models.formulas.recording import record

        formula = self.formula
        return record(self.expression, formula.inputs, formula.names + formula.fixed)

    def value(self, x: Any, p: Any) -> Any:
        return self.tape.results(x, p)[0]

    @cached_property
    def angles(self) -> list["Part"]:
        """The arguments of the waves in this part."""
        own = [self.parts[0]] if self.kind == "wave" else []
        return own + [angle for part in self.parts for angle in part.angles]

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)


@lru_cache(maxsize=256)
def outline(formula: Formula) -> Part:
    def part(node: Any) -> Part:
        names = {symbol.name for symbol in node.free_symbols}
        parameters = frozenset(k for k, name in enumerate(formula.names) if name in names)
        inputs = tuple(j for j, name in enumerate(formula.inputs) if name in names)
        kind, below, number = _KINDS.get(type(node).__name__, "function"), node.args, 0.0
        if not parameters:
            kind, below = "known", ()
        elif node.is_Symbol:
            kind = "parameter"
        elif node.is_Pow and node.exp.is_number:
            kind, below, number = "power", below[:1], float(node.exp)
        elif node.is_Pow:
            kind = "raised"
        elif kind == "corner" and len(below) == 2:
            below = (below[0] - below[1],)
        return Part(kind, tuple(map(part, below)), parameters, inputs, node, formula, number)

    return part(formula.expression)
