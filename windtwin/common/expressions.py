"""Arithmetic and comparisons written in a study file. They are walked, never run as code."""

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from windtwin.common.errors import suggest

MAX_LENGTH = 500
Operators = dict[type, Callable[..., Any]]
OPERATORS: Operators = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
}
SLACK: Operators = {
    **dict.fromkeys((ast.Lt, ast.LtE), lambda left, right: right - left),
    **dict.fromkeys((ast.Gt, ast.GtE), np.subtract),
    ast.And: np.minimum,
    ast.Or: np.maximum,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda x: np.abs(x),
    "sqrt": lambda x: np.sqrt(x),
    "sin": lambda degrees: np.sin(np.radians(degrees)),
    "cos": lambda degrees: np.cos(np.radians(degrees)),
    "tan": lambda degrees: np.tan(np.radians(degrees)),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


def evaluate(expression: str, values: Mapping[str, Any], slack: bool = False) -> Any:
    """The expression's value, for numbers or for arrays of them. Raises ValueError if it is bad.

    With `slack`, a condition gives by how much it holds, which is negative where it does not.
    """
    try:
        with np.errstate(all="ignore"):
            return _walk(_parse(expression), values, OPERATORS | SLACK if slack else OPERATORS)
    except (SyntaxError, TypeError, OverflowError, RecursionError):
        raise ValueError(f"cannot read '{expression}' as arithmetic on numbers") from None


@lru_cache
def _parse(expression: str) -> ast.expr:
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"an expression may have at most {MAX_LENGTH} characters")
    return ast.parse(expression.strip(), mode="eval").body


def _walk(node: ast.expr, values: Mapping[str, Any], operators: Operators) -> Any:
    def each(*nodes: ast.expr) -> list[Any]:
        return [_walk(child, values, operators) for child in nodes]

    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Name(name):
            if name not in values:
                raise ValueError(f"unknown name '{name}'; {suggest(name, values)}")
            return values[name]
        case ast.UnaryOp(op, operand) if type(op) in operators:
            return operators[type(op)](*each(operand))
        case ast.BinOp(left, op, right) if type(op) in operators:
            return operators[type(op)](*each(left, right))
        case ast.BoolOp(op, operands):
            return reduce(operators[type(op)], each(*operands))
        case ast.Compare(first, ops, others) if all(type(op) in operators for op in ops):
            links = zip(ops, pairwise(each(first, *others)), strict=True)
            return reduce(operators[ast.And], [operators[type(op)](*pair) for op, pair in links])
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            return FUNCTIONS[name](*each(*arguments))
    raise ValueError(
        f"'{ast.unparse(node)}' is not allowed; use numbers, parameter names, + - * / **, "
        f"< <= > >=, and, or, {', '.join(FUNCTIONS)}"
    )
