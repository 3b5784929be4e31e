"""`mapmatch list`."""

import textwrap
from shutil import get_terminal_size

from mapmatch.cli.console import say


def list_all() -> None:
    """List the scorers, scenarios and maps that can be used by name."""
    from mapmatch.experiments.scenario_files import bundled_scenarios
    from mapmatch.scorers.catalogue import list_scorers
    from roadnets.maps import bundled_maps

    groups = {"Scorers": list_scorers(), "Scenarios": bundled_scenarios(), "Maps": bundled_maps()}
    indent = 4 + max(len(name) for group in groups.values() for name in group)
    width = max(get_terminal_size((200, 0)).columns, 2 * indent)
    sections = []
    for heading, group in groups.items():
        entries = (f"  {name}".ljust(indent) + about for name, about in group.items())
        lines = (textwrap.fill(entry, width, subsequent_indent=" " * indent) for entry in entries)
        sections.append("\n".join([heading, *lines]))
    say("\n\n".join(sections))
