"""Exact derivatives of a recorded formula, by the chain rule from line to line.

SymPy gives each function's own slope. Its derivative of a whole formula would repeat the inner
parts, and so grow exponentially with the depth.
"""

from functools import cache
from typing import Any

import sympy

from surefit.models.formulas.functions import FUNCTIONS
from surefit.models.formulas.recording import Recorder

_A, _B, _RESULT = map(sympy.Dummy, ("a", "b", "result"))
_SLOPES = {
    "add": (1, 1),
    "subtract": (1, -1),
    "multiply": (_B, _A),
    "limit_product": (_B, _A),
    "reciprocal": (-(_RESULT**2),),
    "power": (_B * _A ** (_B - 1), _RESULT * sympy.log(_A)),
}


@cache
def _slopes(operation: str) -> tuple[Any, ...]:
    if operation in _SLOPES:
        return tuple(map(sympy.S, _SLOPES[operation]))
    operands = (_A, _B) if operation == "max" else (_A,)
    result = FUNCTIONS[operation](*operands)
    return tuple(result.diff(each).xreplace({result: _RESULT}) for each in operands)


class Chain:
    """A derivative is a value of the recorder's, or None where it is always zero."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._one, self._minus_one = (recorder.line("number", sign) for sign in (1.0, -1.0))
        self._links: dict[tuple[int, int], int | None] = {}

    def backwards(self, result: int, parameters: list[int]) -> list[int | None]:
        """The slopes of one value in every parameter."""
        lines, moving = sorted(self.recorder.needed([result])), set(parameters)
        for value in lines:
            if moving.intersection(self.recorder.operands(value)):
                moving.add(value)
        slopes: dict[int, int | None] = {result: self._one}
        for value in reversed(lines):
            for place, operand in enumerate(self.recorder.operands(value)):
                if operand in moving:
                    slopes[operand] = self._added(
                        slopes.get(operand), slopes.get(value), value, place
                    )
        return [slopes.get(parameter) for parameter in parameters]

    def forwards(self, results: list[int | None], parameter: int) -> list[int | None]:
        """The slopes of several values in one parameter."""
        slopes: dict[Any, int | None] = {parameter: self._one}
        for value in sorted(self.recorder.needed(each for each in results if each is not None)):
            for place, operand in enumerate(self.recorder.operands(value)):
                slopes[value] = self._added(slopes.get(value), slopes.get(operand), value, place)
        return [slopes.get(result) for result in results]

    def _added(self, summed: int | None, slope: int | None, value: int, place: int) -> int | None:
        """summed + slope × the slope of a line in one of its operands."""
        if slope is None or (link := self._link(value, place)) is None:
            return summed
        if link == self._minus_one and summed is not None:
            return self.recorder.line("subtract", summed, slope)
        if self._one in (slope, link):
            term = slope if link == self._one else link
        else:
            term = self.recorder.line("limit_product", *sorted((slope, link)))
        return term if summed is None else self.recorder.line("add", summed, term)

    def _link(self, value: int, place: int) -> int | None:
        if (value, place) not in self._links:
            name, *operands = self.recorder.lines[value]
            slope, given = _slopes(name)[place], dict(zip((_A, _B), operands)) | {_RESULT: value}
            if slope == 0:
                link = None
            elif slope.is_Mul and name == "power":
                link = self.recorder.line(
                    "limit_product", *(self.recorder.value(each, given) for each in slope.args)
                )
            else:
                link = self.recorder.value(slope, given)
            self._links[value, place] = link
        return self._links[value, place]
