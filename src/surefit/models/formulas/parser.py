"""Reading a formula. It is parsed and never executed: only arithmetic and listed functions pass."""

import ast
import math
import operator
import re
from functools import lru_cache
from typing import Any, NamedTuple

import sympy

from surefit.errors import InputError, listing, suggestion
from surefit.models.formulas.functions import FUNCTIONS, TWO_ARGUMENTS

LONGEST = 2000
DEEPEST = 20

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)|`(?P<quoted>[^`]+)`|(?P<sign>\*\*|[-+*/^(),])|(?P<other>\S)"
)
_HINTS = {
    "=": " Give the right-hand side alone.",
    "~": " Give the right-hand side alone.",
    ".": " Write a function without its library, and put an unusual column name in `backticks`.",
    '"': " Put a column name in `backticks`.",
    "'": " Put a column name in `backticks`.",
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LARGEST_EXACT = 10_000
_UNUSABLE = "this constant is too large or small, or is not real."


class Parsed(NamedTuple):
    expression: Any
    """In SymPy symbols that carry the user's names."""
    names: tuple[str, ...]
    """In order of appearance."""


@lru_cache(maxsize=256)
def parse(text: str) -> Parsed:
    if len(text) > LONGEST:
        raise InputError(f"The formula has {len(text):,} characters, and the limit is {LONGEST:,}.")
    if not text.strip():
        raise InputError("The formula is empty.")
    reader = _Reader(text)
    # A caller may have turned this off, and SymPy then recurses for ever on sin(-a - b).
    with sympy.core.parameters.distribute(True):
        return Parsed(reader.build(reader.tree(), 0), tuple(reader.names))


class _Reader:
    """Python's parser sees `n` for each name and number, so that `lambda` is a name like others."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, list(_TOKEN.finditer(text))
        self.names: dict[str, None] = {}

    def token(self, offset: int) -> re.Match[str]:
        return self.tokens[min(max(offset, 0) // 3, len(self.tokens) - 1)]

    def fault(self, token: re.Match[str], problem: str) -> InputError:
        at = token.start()
        first = max(0, at - 50)
        shown = "".join(c if c.isprintable() else " " for c in self.text[first : at + 25])
        return InputError(
            f"The formula cannot be read at position {at + 1}: {problem}\n"
            f"  {shown}\n  {' ' * (at - first)}^"
        )

    def tree(self) -> ast.expr:
        words: list[str] = []
        opened: list[re.Match[str]] = []
        for token in self.tokens:
            word = token["sign"] or "n"
            if token["other"]:
                raise self.fault(token, f"{token[0]!r} is not allowed.{_HINTS.get(token[0], '')}")
            if word == "n" and words and words[-1] in ("n", ")"):
                raise self.fault(token, f"an operator such as * is missing before {token[0]}.")
            if word == "(":
                opened.append(token)
                self.check_depth(token, len(opened))
            elif word == ")" and opened:
                opened.pop()
            words.append("**" if word == "^" else word)
        if opened:
            raise self.fault(opened[-1], "this bracket is never closed.")
        try:
            return ast.parse("".join(word.ljust(3) for word in words), mode="eval").body
        except SyntaxError as error:
            token = self.token((error.offset or 3 * len(words)) - 1)
            raise self.fault(token, f"{token[0]!r} is out of place, or incomplete.") from None
        except (RecursionError, MemoryError):
            raise self.too_deep(self.tokens[0]) from None

    def too_deep(self, token: re.Match[str]) -> InputError:
        return self.fault(token, f"it is nested deeper than the limit of {DEEPEST} levels.")

    def check_depth(self, token: re.Match[str], depth: int) -> None:
        if depth > DEEPEST:
            raise self.too_deep(token)

    def build(self, node: ast.expr, depth: int) -> Any:
        token = self.token(node.col_offset)
        self.check_depth(token, depth)
        try:
            return self.checked(token, self.combined(node, token, depth))
        except ArithmeticError:
            raise self.fault(token, _UNUSABLE) from None

    def combined(self, node: ast.expr, token: re.Match[str], depth: int) -> Any:
        match node:
            case ast.Name():
                value = self.leaf(token)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                value = self.build(operand, depth + 1) * (-1 if type(sign) is ast.USub else 1)
            case ast.BinOp(left, ast.Pow(), right):
                value = self.build(left, depth + 1) ** self.build(right, depth + 1)
            case ast.BinOp():
                value = self.chain(node, depth)
            case ast.Call(ast.Name(), arguments, []):
                value = self.call(token, [self.build(each, depth + 1) for each in arguments])
            case ast.Call(_, _, []):
                raise self.fault(token, "an operator such as * is missing between the brackets.")
            case _:
                raise self.fault(token, "only arithmetic and calls of functions are allowed.")
        return value

    def chain(self, node: ast.expr, depth: int) -> Any:
        """a + b - c nests to the left in Python's tree, but is one level to a reader."""
        links = []
        while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            links.append(node)
            node = node.left
        value = self.build(node, depth + 1)
        for link in reversed(links):
            right = self.build(link.right, depth + 1)
            if type(link.op) is ast.Div and right.is_zero:
                raise self.fault(self.token(link.right.col_offset), "this divides by zero.")
            value = _OPERATORS[type(link.op)](value, right)
        return value

    def leaf(self, token: re.Match[str]) -> Any:
        if token["number"]:
            number = float(token[0])
            return sympy.Integer(number) if number.is_integer() else sympy.Float(number)
        if token["name"] in ("pi", "π"):
            return sympy.pi
        name = token["name"] or token["quoted"]
        self.names[name] = None
        return sympy.Symbol(name)

    def call(self, token: re.Match[str], arguments: list[Any]) -> Any:
        name = token[0]
        if name not in FUNCTIONS:
            advice = suggestion(name, list(FUNCTIONS)) or f" To multiply, write {name}*(...)."
            known = listing(sorted(FUNCTIONS), len(FUNCTIONS))
            raise self.fault(token, f"{name} is not a function.{advice} The functions are {known}.")
        if len(arguments) != 1 + (name in TWO_ARGUMENTS):
            wanted = "two arguments" if name in TWO_ARGUMENTS else "one argument"
            raise self.fault(token, f"{name} takes {wanted}.")
        return FUNCTIONS[name](*arguments)

    def checked(self, token: re.Match[str], value: Any) -> Any:
        """The value, if every constant in it is a real number that float64 can hold."""
        constants = value.atoms(sympy.Number, type(sympy.I), type(sympy.zoo), sympy.AccumBounds)
        if value.is_number:
            constants.add(value)
        for constant in constants:
            try:
                usable = 0 < abs(float(constant)) < math.inf or constant.is_zero
            except TypeError:
                usable = False
            if not usable:
                raise self.fault(token, _UNUSABLE)
        # An exact 9**(9**9) would fill the memory before it could be refused.
        long = [c for c in constants if c.is_Rational and max(abs(c.p), c.q) > _LARGEST_EXACT]
        return value.xreplace({constant: sympy.Float(float(constant)) for constant in long})
