from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

from mapmatch.cli.options import Flags, from_flags, with_flags
from mapmatch.matching.settings import MatcherSettings
from roadnets import InputError, NetworkSettings
from roadnets.settings import Settings


class Reading(Settings):
    split: bool = True
    """Split at [long] stops."""
    columns: dict[str, str] | None = None
    """Names of columns."""


def invoke(*arguments):
    seen = {}

    @with_flags(
        matcher=Flags(MatcherSettings, "Matching"), network=Flags(NetworkSettings), read=Flags(Reading)
    )
    def command(file: Annotated[str, typer.Argument()], matcher, network, read):
        seen.update(file=file, matcher=matcher, network=network, read=read)

    app = typer.Typer(rich_markup_mode="markdown")
    app.command()(command)
    return CliRunner().invoke(app, arguments, catch_exceptions=False, env={"COLUMNS": "200"}), seen


def test_a_command_gets_only_the_flags_that_were_given():
    _, seen = invoke("a.csv", "--noise-m", "7", "--bbox=1, 2,3,4", "--no-split", "--columns", "lat=y=1")
    assert seen["matcher"] == {"noise_m": "7"}
    assert from_flags(NetworkSettings, seen["network"]).bbox == (1, 2, 3, 4)
    assert seen["read"] == {"split": False, "columns": {"lat": "y=1"}}
    assert invoke("a.csv")[1] == {"file": "a.csv", "matcher": {}, "network": {}, "read": {}}


def test_flags_go_on_top_of_a_file():
    settings = from_flags(MatcherSettings, {"threshold": "7"}, MatcherSettings(threshold=5, scorer="bp"))
    assert (settings.threshold, settings.scorer) == (7, "bp")


def test_an_error_names_the_flag():
    with pytest.raises(InputError, match=r'^--radius-m: should be a number, not "far"\.$'):
        from_flags(MatcherSettings, {"radius_m": "far"})


def test_help_comes_from_the_settings():
    text = invoke("--help")[0].output
    assert all(part in text for part in ("route|pointwise", "6.5", "Split at [long] stops.", "Matching"))
    assert "--grid" not in text
