"""From pydantic's errors to a line or two that name the key and the fix."""

import difflib
import json
import textwrap
from collections.abc import Iterator, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from roadnets.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

_IN_TOML_WORDS = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "tuple_type": "should be a list in square brackets",
    "list_type": "should be a list in square brackets",
    "float_parsing": "should be a number",
    "float_type": "should be a number",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "int_type": "should be a whole number",
    "bool_parsing": "should be true or false",
    "string_type": "should be text in quotes",
}


def validated(settings: type[Model], values: Any, where: str = "", as_flags: bool = False) -> Model:
    """The settings, or an InputError that starts with `where`."""
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{where}{where and ': '}{explain(error, settings, as_flags)}") from None


def explain(error: ValidationError, settings: type[BaseModel] | None = None, as_flags: bool = False) -> str:
    """The first problem. An unknown key goes first, since it often causes the others."""
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    kind, path = problem["type"], problem["loc"]
    if kind == "extra_forbidden":
        cause = f"unknown key. {suggestion(settings, path) if settings else ''}".strip()
    elif kind == "missing":
        cause = "is missing; add it."
    elif kind == "value_error":
        cause = f"{str(problem['ctx']['error']).rstrip('.')}.".replace("?.", "?")
    else:
        wanted = _IN_TOML_WORDS.get(kind, problem["msg"].removeprefix("Input ").replace("'", '"'))
        given = textwrap.shorten(json.dumps(problem["input"], default=str, ensure_ascii=False), 60)
        cause = f"{wanted}." if kind.startswith("too_") else f"{wanted}, not {given}."
    key = flag_name(str(path[0])) if as_flags and path else ".".join(map(str, path))
    return f"{key}: {cause}" if key else cause


def suggestion(settings: type[BaseModel], path: Sequence[str | int]) -> str:
    """A sentence on the key that was probably meant: one beside it, or one in another table."""
    *table, name = (part for part in path if isinstance(part, str))
    name = name.lower().replace("-", "_")
    known = [key for key, _ in all_keys(settings)]
    beside = [key[-1] for key in known if list(key[:-1]) == table]
    longer = [key for key in beside if key.startswith(f"{name}_")]
    for cutoff in (0.8, 0.6):
        if close := difflib.get_close_matches(name, beside, 1, cutoff) or longer:
            return f"Did you mean `{close[0]}`?"
        if close := difflib.get_close_matches(name, [key[-1] for key in known], 1, max(cutoff, 0.7)):
            places = sorted((key for key in known if key[-1] == close[0]), key=len)
            return f"Did you mean {' or '.join('`' + '.'.join(key) + '`' for key in places[:3])}?"
    return f"The keys here are {', '.join(beside)}." if beside else ""


def all_keys(settings: type[BaseModel]) -> Iterator[tuple[tuple[str, ...], FieldInfo]]:
    """The path and the field of every key and table, at any depth."""
    for name, field in settings.model_fields.items():
        yield (field.alias or name,), field
        if inner := table_class(field):
            yield from (((name, *path), field) for path, field in all_keys(inner))


def table_class(field: FieldInfo) -> type[BaseModel] | None:
    """The settings of a field that holds a table, or a list of tables."""
    kind = alternatives(field.annotation)[0]
    if get_origin(kind) in (tuple, list):
        kind = get_args(kind)[0]
    return kind if isinstance(kind, type) and not get_origin(kind) and issubclass(kind, BaseModel) else None


def alternatives(annotation: Any) -> list[Any]:
    """The types that an annotation allows, without None and without their constraints."""
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in alternatives(part)]
    return [] if annotation is NoneType else [annotation]


def flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")
