"""Recording SymPy expressions on a tape. No name of the user's reaches it."""

import math
from collections.abc import Sequence
from typing import Any

import sympy

from surefit.errors import InputError
from surefit.kernels.tape import OPERATIONS, Step, Tape
from surefit.models.formulas.functions import SPELT_OUT

MOST_OPERATIONS = 100_000
_MOST_FACTORS = 16


def record(expression: Any, x: Sequence[str], p: Sequence[str]) -> Tape:
    """The tape of one value."""
    recorder = Recorder(x, p)
    return recorder.tape([{0: recorder.value(expression)}])


class Recorder:
    """Gives each distinct operation one line, so the value and derivatives share their work.

    A value is known by its line's number, or by -1 - j if it is the input x[j].
    """

    def __init__(self, x: Sequence[str], p: Sequence[str]) -> None:
        self.lines: list[tuple[Any, ...]] = []
        self._known: dict[Any, int] = {sympy.Symbol(name): -1 - j for j, name in enumerate(x)}
        self._varying = set(self._known.values())
        self._known |= {sympy.Symbol(name): self.line("scalar", k) for k, name in enumerate(p)}

    def line(self, *line: Any) -> int:
        if line not in self._known:
            if len(self.lines) == MOST_OPERATIONS:
                raise InputError(
                    f"The formula is too intricate: with its derivatives, it takes more than the "
                    f"limit of {MOST_OPERATIONS:,} operations."
                )
            self._known[line] = len(self.lines)
            self.lines.append(line)
            if self._varying.intersection(self.operands(len(self.lines) - 1)):
                self._varying.add(len(self.lines) - 1)
        return self._known[line]

    def operands(self, value: int) -> tuple[int, ...]:
        return self.lines[value][1:] if value >= 0 and self.lines[value][0] in OPERATIONS else ()

    def value(self, node: Any, given: dict[Any, int] | None = None) -> int:
        """`given` holds values for parts of the expression, which nothing else shares."""
        known = self._known if given is None else given
        if node not in known:
            known[node] = self._new(node, lambda part: self.value(part, given))
        return known[node]

    def _new(self, node: Any, value: Any) -> int:
        if node.is_number:
            return self.line("number", float(node) if node.is_extended_real else math.nan)
        if node.is_Add:
            return self._sum(node.args, value)
        if node.is_Mul:
            # Factors without x come first, since their product is needed for one pack alone.
            return self._joined(sorted(map(value, node.args), key=self._varying.__contains__))
        if node.is_Pow:
            return self._power(value(node.base), node.exp, value)
        name = type(node).__name__
        if name in SPELT_OUT:
            return value(SPELT_OUT[name](*node.args))
        return self.line(name, *map(value, node.args))

    def _sum(self, terms: Sequence[Any], value: Any) -> int:
        # 1 - exp(u) would lose the digits of a small u, which is where a fit may have to go.
        match terms:
            case [sympy.S.NegativeOne, sympy.exp() as power]:
                return self.line("expm1", value(power.exp))
            case [sympy.S.One, negated] if isinstance(-negated, sympy.exp):
                less_one = self.line("expm1", value((-negated).exp))
                return self.line("subtract", self.line("number", 0.0), less_one)
        signed = [(each.is_Mul and each.args[0] == -1, each) for each in terms]
        (_, first), *rest = sorted(signed, key=lambda pair: pair[0])
        result = value(first)
        for minus, each in rest:
            other = value(each.func(*each.args[1:]) if minus else each)
            result = self.line("subtract" if minus else "add", result, other)
        return result

    def _joined(self, factors: list[int]) -> int:
        result, *rest = factors
        for factor in rest:
            result = self.line("multiply", result, factor)
        return result

    def _power(self, base: int, exponent: Any, value: Any) -> int:
        halves = 2 * float(exponent) if exponent.is_Number else 0.5
        if not halves.is_integer() or not 0 < abs(halves) <= _MOST_FACTORS:
            return self.line("power", base, value(exponent))
        if halves % 2 and abs(halves) > 1:
            return self.line("power", base, value(exponent))  # a root's slope is infinite at zero
        base = self.line("sqrt", base) if halves % 2 else base
        base = self.line("reciprocal", base) if halves < 0 else base
        return self._joined([base] * max(int(abs(halves)) // 2, 1))

    def tape(self, stages: Sequence[dict[int, int]]) -> Tape:
        """Each stage maps rows to the values that it leaves there, and does only what they need."""
        order: list[Any] = []
        row_of: dict[int, int] = {}
        for number, stage in enumerate(stages):
            order += [Step("stage", 0, number)] if number else []
            for row, value in stage.items():
                if value < 0 or value not in self._varying or value in row_of:
                    self.lines.append(("copy", value))
                    self._varying.add(value := len(self.lines) - 1)
                row_of[value] = row
            order += sorted(self.needed(row_of).difference(order))
        return self._with_rows(order, row_of)

    def needed(self, values: Any) -> set[int]:
        """The lines that go into these values."""
        found = {value for value in values if value >= 0}
        for value in range(max(found, default=-1), -1, -1):
            if value in found:
                found.update(each for each in self.operands(value) if each >= 0)
        return found

    def _with_rows(self, order: list[Any], results: dict[int, int]) -> Tape:
        """Give each line a row. One that is no longer read is used again, to stay in the cache."""
        values = [value for value in order if isinstance(value, int)]
        last_reader = {each: value for value in values for each in self.operands(value)}
        row_of, rows = dict(results), len(results)
        steps: list[Step] = []
        free: list[int] = []
        for value in order:
            if isinstance(value, Step):
                steps.append(value)
                continue
            if value not in row_of:
                row_of[value], rows = (free.pop(), rows) if free else (rows, rows + 1)
            (name, *given), operands = self.lines[value], self.operands(value)
            first, second = [*([row_of.get(each, each) for each in operands] or given), 0][:2]
            a, b, c = (each in self._varying for each in (value, *operands, None, None)[:3])
            steps.append(Step(name, row_of[value], first, second, (a, b, c)))
            done = {each for each in operands if each >= 0 and last_reader[each] == value}
            free += [row_of[each] for each in sorted(done) if each not in results]
        return Tape(steps, rows)
