"""Recording SymPy expressions on a tape. No name of the user's reaches it."""

import math
from collections.abc import Sequence
from typing import Any

import sympy

from surefit.kernels.tape import OPERATIONS, Step, Tape
from surefit.models.formulas.functions import SPELT_OUT

_MOST_FACTORS = 16


def record(stages: Sequence[dict[int, Any]], x: Sequence[str], p: Sequence[str]) -> Tape:
    """Each stage maps rows to expressions. The stages after the first are derivatives."""
    recorder = _Recorder(x, p)
    with sympy.core.parameters.distribute(False):
        for number, stage in enumerate(stages):
            if number:
                recorder.lines.append(("stage", number))
                recorder.takes_limits = True
            for row, expression in stage.items():
                recorder.keep(recorder.term(expression), row)
    return recorder.tape()


class _Recorder:
    """Gives each distinct operation one line, so the value and derivatives share their work.

    A value is known by its line's number, or by -1 - j if it is the input x[j].
    """

    def __init__(self, x: Sequence[str], p: Sequence[str]) -> None:
        self.lines: list[tuple[Any, ...]] = []
        self.takes_limits = False
        self._scalars = {name: k for k, name in enumerate(p)}
        self._known: dict[Any, int] = {sympy.Symbol(name): -1 - j for j, name in enumerate(x)}
        self._varying = set(self._known.values())
        self._results: dict[int, int] = {}

    def line(self, *line: Any) -> int:
        if line not in self._known:
            self._known[line] = len(self.lines)
            if line[0] in OPERATIONS and self._varying.intersection(line[1:]):
                self._varying.add(len(self.lines))
            self.lines.append(line)
        return self._known[line]

    def keep(self, value: int, row: int) -> None:
        if value < 0 or value not in self._varying or value in self._results:
            self.lines.append(("copy", value))
            self._varying.add(value := len(self.lines) - 1)
        self._results[value] = row

    def term(self, node: Any) -> int:
        if self.takes_limits and node.is_Mul:
            return self._product(node.args, "limit_product")
        return self.value(node)

    def value(self, node: Any) -> int:
        if node not in self._known:
            self._known[node] = self._new(node)
        return self._known[node]

    def _new(self, node: Any) -> int:
        if node.is_Symbol:
            return self.line("scalar", self._scalars[node.name])
        if node.is_number:
            return self.line("number", float(node) if node.is_extended_real else math.nan)
        if node.is_Add:
            return self._sum(node.args)
        if node.is_Mul:
            return self._product(node.args, "multiply")
        if node.is_Pow:
            return self._power(*node.args)
        name = type(node).__name__
        if name in SPELT_OUT:
            return self.value(SPELT_OUT[name](*node.args))
        return self.line(name, *map(self.value, node.args))

    def _sum(self, terms: Sequence[Any]) -> int:
        signed = [(each.is_Mul and each.args[0] == -1, each) for each in terms]
        (_, first), *rest = sorted(signed, key=lambda pair: pair[0])
        result = self.term(first)
        for minus, each in rest:
            other = self.term(each.func(*each.args[1:]) if minus else each)
            result = self.line("subtract" if minus else "add", result, other)
        return result

    def _product(self, factors: Sequence[Any], last: str) -> int:
        # Factors without x come first, since their product is needed for one pack alone.
        result, *rest, final = sorted(map(self.value, factors), key=self._varying.__contains__)
        for factor in rest:
            result = self.line("multiply", result, factor)
        return self.line(last, result, final)

    def _power(self, base: Any, exponent: Any) -> int:
        factor = self.value(base)
        halves = 2 * float(exponent) if exponent.is_Number else 0.5
        if not halves.is_integer() or not 0 < abs(halves) <= _MOST_FACTORS:
            return self.line("power", factor, self.value(exponent))
        count = abs(int(halves))
        factor, count = (self.line("sqrt", factor), count) if count % 2 else (factor, count // 2)
        result = factor = (
            self.line("divide", self.line("number", 1.0), factor) if halves < 0 else factor
        )
        for _ in range(count - 1):
            result = self.line("multiply", result, factor)
        return result

    def tape(self) -> Tape:
        """Give each line a row. One that is no longer read is used again, to stay in the cache."""
        reads = [line[1:] if line[0] in OPERATIONS else () for line in self.lines]
        last_read = {value: number for number, values in enumerate(reads) for value in values}
        row_of, rows = dict(self._results), len(self._results)
        steps: list[Step] = []
        free: list[int] = []
        for number, (line, values) in enumerate(zip(self.lines, reads)):
            if line[0] != "stage" and number not in row_of:
                row_of[number], rows = (free.pop(), rows) if free else (rows, rows + 1)
            first, second = [*([row_of.get(each, each) for each in values] or line[1:]), 0][:2]
            a, b, c = (each in self._varying for each in (number, *values, None, None)[:3])
            steps.append(Step(line[0], row_of.get(number, 0), first, second, (a, b, c)))
            done = {each for each in values if each >= 0 and last_read[each] == number}
            free += [row_of[each] for each in sorted(done) if each not in self._results]
        return Tape(steps, rows)


def derivative(expression: Any, symbol: Any) -> Any:
    if symbol not in expression.free_symbols:
        return sympy.S.Zero
    with sympy.core.parameters.distribute(False):
        return expression.diff(symbol)
