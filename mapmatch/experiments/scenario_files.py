"""Find, read and write scenario files."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from mapmatch.batch.settings import MatcherSetup
from mapmatch.experiments.keys import Key, Tables, assigned, find_key, matcher_tables
from mapmatch.experiments.scenario import FORMAT_VERSION, Scenario, is_scorer_file
from mapmatch.fusion.settings import FusionSettings
from mapmatch.scorers.catalogue import refuse_import
from mapmatch.validation import validated
from roadnets.errors import InputError
from roadnets.maps import bundled_maps
from roadnets.network_settings import NetworkSettings

LARGEST_FILE_BYTES = 10_000_000

Source = str | os.PathLike[str]
Changes = Mapping[str, Any] | Iterable[str]

_SCORER, _MAP = ("matchers", "scorer"), ("network", "source")
_PACKAGE = Path(__file__).parents[1]
# A wheel has the scenarios inside the package, and a clone has them beside it.
_BUNDLED = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"


class MatchSettings(NamedTuple):
    """The parts of a scenario that apply to a user's own logs."""

    matcher: MatcherSetup
    network: NetworkSettings | None
    fusion: FusionSettings


def load_scenario(source: Source, changes: Changes | None = None) -> Scenario:
    """Read a file or a bundled scenario. Its paths come back absolute.

    changes: a dict such as `{"gnss.preset": "canyon"}`, or texts such as "gnss.preset=canyon". None, or
    nothing after the `=`, removes a key.
    """
    scenario = build_scenario(_read(source), changes, f"{source} as changed" if changes else str(source))
    scenario._file = str(find_scenario(source).absolute())
    return scenario


def build_scenario(tables: Tables, changes: Changes | None = None, where: str = "") -> Scenario:
    """A scenario from its tables as a dict. An error starts with `where`."""
    for name, value in _pairs(changes or ()):
        key = find_key(name)
        tables = assigned(tables, key, _anchored(key, value, Path(), from_file=False))
    return validated(Scenario, tables, where)


def as_scenario(scenario: Scenario | Source, changes: Changes | None = None) -> Scenario:
    if not isinstance(scenario, Scenario):
        return load_scenario(scenario, changes)
    changed = build_scenario(given_tables(scenario), changes)
    changed._file = scenario._file
    return changed


def load_match_settings(source: Source) -> MatchSettings:
    """Read the one matcher of a scenario such as a sweep's best.toml. It need not name a network."""
    tables = _read(source)
    scenario = validated(Scenario, {"network": {"source": "none"}, **tables}, str(source))
    if len(scenario.matchers) > 1:
        raise InputError(f"{source}: matchers: there are {len(scenario.matchers)}. Keep the one to use.")
    if scenario.training_of(scenario.matchers[0]):
        raise InputError(
            f"{source}: training: its scorer has yet to be trained. Use the file that `mapmatch train` "
            "makes as its scorer, or remove the table."
        )
    network = scenario.network if "network" in tables else None
    setup = MatcherSetup(**scenario.matchers[0].model_dump(include=set(MatcherSetup.model_fields)))
    return MatchSettings(setup, network, scenario.fusion)


def find_scenario(source: Source) -> Path:
    """The file itself if there is one, or else the bundled scenario of that name."""
    name = os.fspath(source)
    path = Path(name).expanduser()
    if path.exists() and not path.is_dir():
        return path
    if name in bundled_scenarios():
        return _BUNDLED / f"{name}.toml"
    neighbours = [str(file) for file in path.parent.glob("*.toml")]
    close = difflib.get_close_matches(name, [*neighbours, *bundled_scenarios()], n=1)
    hint = f"Did you mean {close[0]!r}?" if close else "`mapmatch list` shows the bundled ones."
    raise InputError(f"{name}: no such scenario file or bundled scenario. {hint}")


def bundled_scenarios() -> dict[str, str]:
    """Each name, with the comment that its file starts with."""
    files = sorted(_BUNDLED.glob("*.toml"))
    return {file.stem: file.read_text("utf-8").partition("\n")[0].strip("# .") for file in files}


def input_files(scenario: Scenario) -> list[str]:
    """The map and the scorer files that a scenario reads, and the file that it came from."""
    names = [scenario._file, scenario.network.source, *(entry.scorer for entry in scenario.matchers)]
    names += (str(value) for values in _swept_lists(scenario) for value in values)
    return [name for name in names if name and Path(name).is_absolute()]


def _swept_lists(scenario: Scenario) -> list[list[Any]]:
    return (
        [given for given in scenario.sweep.varied().values() if type(given) is list] if scenario.sweep else []
    )


def given_tables(scenario: Scenario) -> Tables:
    """Only the keys that were given, so that presets and other defaults still follow a change."""
    return scenario.model_dump(exclude_unset=True)


def resolved_tables(scenario: Scenario) -> Tables:
    """Every key that has a value, defaults included."""
    tables = _all_values(scenario)
    for table, entry in zip(tables["matchers"], scenario.matchers, strict=True):
        table["threshold"] = scenario.threshold_of(entry)
    if not scenario.has_dead_reckoning:
        del tables["fusion"]
    for generator in "grid", "parallel_roads", "tunnel_fork":
        if generator.replace("_", "-") != scenario.network.source:
            del tables["network"][generator]
    return tables


def as_toml(tables: Tables) -> str:
    import tomli_w

    plain = {"version": FORMAT_VERSION} | _all_values(tables)
    matchers = [f"[[matchers]]\n{tomli_w.dumps(table)}" for table in plain.pop("matchers", [])]
    return "\n".join([tomli_w.dumps(plain), *matchers])


def _all_values(value: Any) -> Any:
    """Plain dicts and lists. TOML has no None."""
    if isinstance(value, BaseModel | dict):
        return {key: _all_values(inner) for key, inner in dict(value).items() if inner is not None}
    return [_all_values(inner) for inner in value] if isinstance(value, list | tuple) else value


def _read(source: Source) -> Tables:
    file = find_scenario(source)
    try:
        return {"name": file.stem} | _with_paths_anchored(tomllib.loads(_text(file)), file.parent)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source}: not valid TOML: {error}. {_toml_hint(str(error))}".strip()) from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise InputError(f"over {LARGEST_FILE_BYTES // 10**6} MB is too large for a scenario file.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("a scenario is a TOML file in UTF-8. Save it with that encoding.") from None


def _toml_hint(message: str) -> str:
    if "Invalid value" in message:
        return 'Text needs straight quotes, as in preset = "urban"; true and false are lower case.'
    if "Unescaped" in message or "hex value" in message:
        return "Put a path with backslashes in single quotes."
    return ""


def _with_paths_anchored(tables: Tables, folder: Path) -> Tables:
    def anchor(table: Any, name: str, path: tuple[str, ...]) -> None:
        if isinstance(table, dict) and name in table:
            table[name] = _anchored(Key(path), table[name], folder, from_file=True)

    anchor(tables.get("network"), "source", _MAP)
    for table in matcher_tables(tables):
        anchor(table, "scorer", _SCORER)
    anchor(tables, "sweep", ("sweep",))
    return tables


def _anchored(key: Key, value: Any, folder: Path, from_file: bool) -> Any:
    """The value, with every map or scorer file in it made absolute."""
    if isinstance(value, list | tuple):
        return [_anchored(key, inner, folder, from_file) for inner in value]
    if isinstance(value, dict):
        inner_keys = {name: Key((*key.path, *name.split("."))) for name in value}
        return {name: _anchored(inner_keys[name], value[name], folder, from_file) for name in value}
    if not isinstance(value, str | os.PathLike):
        return value
    text = os.fspath(value)
    if key.path[-1] == "scorer" and from_file:
        refuse_import(text)
    is_map = key.path[-1] == "source" and text not in bundled_maps()
    if is_map or (key.path[-1] == "scorer" and is_scorer_file(text)):
        return str((folder / Path(text).expanduser()).absolute())
    return text


def _pairs(changes: Changes) -> Iterable[tuple[str, Any]]:
    return changes.items() if isinstance(changes, Mapping) else map(_parse_change, changes)


def _parse_change(change: str) -> tuple[str, Any]:
    name, equals, text = (part.strip() for part in change.partition("="))
    if not (name and equals):
        raise InputError(f"--set {change}: write KEY=VALUE, as in --set gnss.preset=canyon.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell removes the quotes from ["fnn", "bp"].
        if text.startswith("[") and text.endswith("]") and find_key(name).kind is not str:
            return name, [part.strip() for part in text[1:-1].split(",")]
        return name, text or None
    return name, text if find_key(name).kind is str and not isinstance(value, str) else value
