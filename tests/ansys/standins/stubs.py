"""Mechanical's scripting API, read from Ansys's published stubs without importing them."""

import ast
import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The stubs that ansys-mechanical-core pins lack setters, so newer ones are kept apart.
STUBS = Path(os.environ.get("ANSYS_STUBS", Path(sys.prefix, "ansys-stubs")))
RELEASES = (242, 251, 252, 261)


class Member(NamedTuple):
    kind: str  # "constant", "method", "property" or "settable"
    gives: str = ""  # the dotted name of the type


def folder(release, namespace):
    return STUBS.joinpath("ansys/mechanical/stubs", f"v{release}", *namespace.split("."))


@cache
def classes(release, namespace):
    """Each class's source. Parsing a whole namespace would take seconds."""
    file = folder(release, namespace) / "__init__.py"
    text = file.read_text(encoding="utf-8") if namespace and file.is_file() else ""
    return {part.split("(")[0]: f"class {part}" for part in text.split("\nclass ")[1:]}


@cache
def members(release, dotted):
    """The members of a class by name, or None if there is no such class."""
    namespace, _, name = dotted.rpartition(".")
    if name not in classes(release, namespace):
        return None
    found = {}
    for node in ast.parse(classes(release, namespace)[name]).body[0].body:
        if isinstance(node, ast.Assign):
            found[node.targets[0].id] = Member("constant", dotted)
        elif isinstance(node, ast.FunctionDef):
            decorators = "".join(map(ast.unparse, node.decorator_list))
            if decorators.endswith(".setter"):
                found[node.name] = found[node.name]._replace(kind="settable")
            else:
                kind = "property" if "property" in decorators else "method"
                found[node.name] = Member(kind, _type_name(node.returns, release))
    return found


def _type_name(annotation, release):
    text = ast.unparse(annotation) if annotation else ""
    if text.startswith("typing.Optional["):
        text = text.removeprefix("typing.Optional[")[:-1]
    return text.strip("'").removeprefix(f"ansys.mechanical.stubs.v{release}.")
