"""Reads type hints alike on every version of Python."""

import ast
import collections.abc
import dataclasses
import inspect
import sys
import types
import typing
from functools import partial
from typing import Any, NamedTuple, Optional, Union

from .failures import log

NO_DEFAULT = inspect.Parameter.empty
_WRAPPERS = ("Required", "NotRequired", "ReadOnly", "Final")
_UNIONS = (Union, getattr(types, "UnionType", Union))


class Field(NamedTuple):
    hint: Any
    is_required: bool
    default: Any = NO_DEFAULT


class Hint(NamedTuple):
    kind: Any
    """The class, or Union, Literal or Any."""
    arguments: tuple = ()
    notes: tuple = ()
    """What Annotated added."""
    wrapper: str = ""


def resolve(hint: Any, namespace: dict, within: tuple = ()) -> Hint:
    """Evaluates strings and strips wrappers, at every depth. What cannot be told is Any."""
    if hint is NO_DEFAULT or any(hint is outer for outer in within):
        return Hint(Any)
    inner = (*within, hint)
    if isinstance(hint, (str, typing.ForwardRef)):
        return resolve(_evaluate(hint, namespace), namespace, inner)
    if type(typing.get_origin(hint) or hint).__name__ == "TypeAliasType":
        # One that is given arguments is a new object each time that it refers to itself.
        return Hint(Any) if hint in within else resolve(_aliased(hint), namespace, inner)
    if isinstance(hint, typing.TypeVar):
        return resolve(_deferred(hint, "__bound__") or Any, namespace, inner)
    if hasattr(hint, "__supertype__"):
        return resolve(hint.__supertype__, namespace, inner)
    kind, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind is typing.Annotated:
        found = resolve(arguments[0], namespace, inner)
        return found._replace(notes=found.notes + arguments[1:])
    name = getattr(kind, "_name", None)
    if name in _WRAPPERS and arguments:
        return resolve(arguments[0], namespace, inner)._replace(wrapper=name)
    if name == "Literal":
        return Hint(typing.Literal, arguments)
    kind = Union if kind in _UNIONS else type(None) if kind is None else kind
    return Hint(kind, tuple(resolve(each, namespace, inner) for each in arguments))


# From Python 3.14 a hint needs no quotes to name what does not exist, and reading it as usual would raise.
if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    signature_of = partial(inspect.signature, annotation_format=Format.FORWARDREF)
    _hints_of = partial(get_annotations, format=Format.FORWARDREF)
else:
    signature_of = inspect.signature

    def _hints_of(kind: type) -> dict:
        return getattr(kind, "__annotations__", {})


def _aliased(hint: Any) -> Any:
    """What a `type` statement stands for, with the arguments that it is given."""
    alias = typing.get_origin(hint) or hint
    value, given = _deferred(alias, "__value__"), dict(zip(alias.__type_params__, typing.get_args(hint)))
    arguments = tuple(given.get(each, each) for each in getattr(value, "__parameters__", ()))
    return value[arguments] if given and arguments else value


def _deferred(hint: Any, name: str) -> Any:
    """Python evaluates this part only when it is asked for."""
    try:
        return getattr(hint, name)
    except (NameError, ImportError) as error:
        return _unreadable(str(hint), error)


def _unreadable(text: str, error: Exception) -> Any:
    log(f"The hint {text!r} could not be read, so it takes any JSON: {error}\n")
    return Any


def is_a(hint: Hint, base: Any) -> bool:
    return isinstance(hint.kind, type) and issubclass(hint.kind, base)


def is_model(hint: Hint) -> bool:
    return hasattr(hint.kind, "model_json_schema")


def is_collection(hint: Hint) -> bool:
    return is_a(hint, (collections.abc.Sequence, collections.abc.Set)) or hint.kind in (
        collections.abc.Iterable,
        collections.abc.Collection,
    )


def is_fixed_tuple(hint: Hint) -> bool:
    return hint.kind is tuple and bool(hint.arguments) and hint.arguments[-1].kind is not Ellipsis


def argument(hint: Hint, position: int) -> Hint:
    return hint.arguments[position] if position < len(hint.arguments) else Hint(Any)


def fields_of(hint: Hint) -> Optional[dict[str, Field]]:
    """For a dataclass, a TypedDict or a NamedTuple. None for anything else."""
    kind = hint.kind
    if not isinstance(kind, type):
        return None
    namespace = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    if dataclasses.is_dataclass(kind):
        return {
            each.name: _dataclass_field(each, namespace) for each in dataclasses.fields(kind) if each.init
        }
    if hasattr(kind, "__required_keys__"):
        hints = {name: resolve(each, namespace) for name, each in _hints_of(kind).items()}
        # The class cannot see a Required or NotRequired that is inside a string.
        stated = {"Required": True, "NotRequired": False}
        return {
            name: Field(each, stated.get(each.wrapper, name in kind.__required_keys__))
            for name, each in hints.items()
        }
    if hasattr(kind, "_field_defaults"):
        hints, defaults = _hints_of(kind), kind._field_defaults
        return {
            name: Field(
                resolve(hints.get(name, Any), namespace), name not in defaults, defaults.get(name, NO_DEFAULT)
            )
            for name in kind._fields
        }
    return None


def _dataclass_field(field: dataclasses.Field, namespace: dict) -> Field:
    if field.default is not dataclasses.MISSING:
        return Field(resolve(field.type, namespace), False, field.default)
    return Field(resolve(field.type, namespace), field.default_factory is dataclasses.MISSING)


class _SpellOutUnions(ast.NodeTransformer):
    """Python 3.9 lets `int | None` stand in a string, but cannot evaluate it."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.BitOr):
            return node
        options = ast.Tuple([node.left, node.right], ast.Load())
        return ast.Subscript(ast.Name("_Union", ast.Load()), options, ast.Load())


def _evaluate(hint: Any, namespace: dict) -> Any:
    text = getattr(hint, "__forward_arg__", hint)
    try:
        if hasattr(hint, "evaluate"):
            return hint.evaluate(globals=namespace)
        tree = ast.fix_missing_locations(_SpellOutUnions().visit(ast.parse(text, mode="eval")))
        return eval(compile(tree, "<hint>", "eval"), namespace, {"_Union": Union})
    except (NameError, AttributeError, ImportError, SyntaxError, TypeError) as error:
        return _unreadable(text, error)
