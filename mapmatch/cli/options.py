"""Arguments that several commands share, and flags made from a class of settings."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mapmatch.validation import alternatives, flag_name, table_class, validated
from roadnets.errors import InputError

ScenarioArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A scenario file, or a name from `mapmatch list`.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key of the scenario, as in `--set gnss.preset=canyon`. `KEY=` removes it. Repeatable.",
    ),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="The folder to write in. By default under `out`."),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="How many cores to use. By default all.")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the cluster of this dask scheduler.")
]

Command = Callable[..., None]


def output_or_usual(output: Path | None, scenario: str, ending: str = "") -> Path:
    """The folder that was asked for, or else one under `out` that is named after the scenario's file."""
    return output or Path("out", Path(scenario).stem.removesuffix(ending) + ending)


class Flags(NamedTuple):
    """A flag for each field of `settings`, except its sub-tables and those in `skip`."""

    settings: type[BaseModel]
    heading: str | None = None
    skip: Collection[str] = ()

    def fields(self) -> dict[str, FieldInfo]:
        fields = self.settings.model_fields.items()
        return {name: field for name, field in fields if name not in self.skip and not table_class(field)}


def with_flags(**groups: Flags) -> Callable[[Command], Command]:
    """Replace each named parameter of a command by flags. It receives a dict of those that were given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_groups(**arguments: Any) -> None:
            for group, flags in groups.items():
                typed = {name: (field, arguments.pop(name)) for name, field in flags.fields().items()}
                given = {name: _parsed(name, *pair) for name, pair in typed.items() if pair[1] is not None}
                arguments[group] = given
            command(**arguments)

        signature = inspect.signature(command, eval_str=True)
        own = [parameter for name, parameter in signature.parameters.items() if name not in groups]
        added = [_flag(*item, flags.heading) for flags in groups.values() for item in flags.fields().items()]
        with_groups.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return with_groups

    return decorate


def from_flags(settings: type[BaseModel], given: dict[str, Any], base: BaseModel | None = None) -> Any:
    """The settings that the given flags make of `base`, or of the defaults. An error names the flag."""
    values = base.model_dump(exclude_unset=True) if base else {}
    return validated(settings, values | given, as_flags=True)


def _flag(name: str, field: FieldInfo, heading: str | None) -> inspect.Parameter:
    """Values stay text, so that the settings convert and check them exactly as they do a file's."""
    kind, flag = alternatives(field.annotation)[0], flag_name(name)
    default = field.get_default(call_default_factory=True)
    option = typer.Option(
        f"{flag}/--no-{flag[2:]}" if kind is bool else flag,
        metavar=None if kind is bool else _metavar(kind),
        help=" ".join((field.description or "").split()),
        show_default=False if field.is_required() or default in (None, "", (), {}, []) else str(default),
        rich_help_panel=heading,
    )
    typed = bool | None if kind is bool else list[str] | None if get_origin(kind) is dict else str | None
    annotation: Any = Annotated[typed, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _metavar(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    names = {int: "N", float: "NUMBER", tuple: "A,B,...", list: "A,B,...", dict: "KEY=VALUE"}
    return names.get(get_origin(kind) or kind, "TEXT")


def _parsed(name: str, field: FieldInfo, typed: Any) -> Any:
    container = get_origin(alternatives(field.annotation)[0])
    if container is dict:
        if not all("=" in pair for pair in typed):
            raise InputError(f"{flag_name(name)}: write KEY=VALUE, and repeat the flag for each key.")
        return dict(pair.split("=", 1) for pair in typed)
    return [part.strip() for part in typed.split(",")] if container in (tuple, list) else typed
