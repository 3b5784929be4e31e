"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from mapmatch.cli import main
from mapmatch.cli.frame import build_app
from mapmatch.experiments import load_scenario

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "getting-started.md"
FENCE = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:uv run )?mapmatch (.*)", re.MULTILINE)
SHELLS = "", "sh", "bash", "console"


def blocks(page, *languages):
    return [found for found in FENCE.finditer(page.read_text("utf-8")) if found[1] in languages]


def commands(block):
    return [shlex.split(line, comments=True) for line in COMMAND.findall(block[2].replace("\\\n", " "))]


def pages_with(*languages):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, *languages)], ids=lambda page: page.name
    )


@pages_with("python")
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    """Only the tutorial's commands run: the others name files of the reader's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roadnets.downloads.download", lambda *_, **__: pytest.fail("needs the internet"))
    names = {"__name__": "example"}
    for block in blocks(page, "python", "toml", *SHELLS):
        if block[1] == "python":
            lines_above = "\n" * block.string.count("\n", 0, block.start(2))
            exec(compile(lines_above + block[2], page, "exec"), names)
        elif block[1] == "toml" and (named := re.match(r"# (\S+\.toml)\n", block[2])):
            Path(named[1]).write_text(block[2], "utf-8")
        elif page == TUTORIAL:
            for arguments in commands(block):
                with pytest.raises(SystemExit) as ending:
                    main(arguments)
                assert ending.value.code == 0, arguments


@pages_with("toml")
def test_the_scenarios_load(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "example.toml").write_text(block[2], "utf-8")
        assert load_scenario(tmp_path / "example.toml").matchers


def test_the_commands_parse():
    known = typer.main.get_command(build_app()).commands
    shown = [line for page in PAGES for block in blocks(page, *SHELLS) for line in commands(block)]
    for name, *arguments in shown:
        if not {name, *arguments} & {"--help", "--version"}:
            known[name].make_context(name, arguments)
    assert {name for name, *_ in shown} >= known.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    def prose(file):
        return FENCE.sub("", file.read_text("utf-8"))

    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
