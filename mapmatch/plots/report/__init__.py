"""`report.html`: one file, which asks nothing of the network.

Users' text reaches the page only as JSON, which its script sets as `textContent`.
"""

import base64
import hashlib
import json
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template
from typing import Any

from mapmatch.plots.recording import Source, scene_of
from mapmatch.plots.report.data import report_data
from mapmatch.plots.scene import Run


def write_report(source: Source, truth: Any = None, *, file: str | PathLike[str]) -> list[str]:
    """Returns notes on what the report leaves out."""
    run = source if isinstance(source, Run) else Run([scene_of(source, truth, details=True)])
    data, assets = report_data(run), files(__name__)
    script = "\n".join((assets / name).read_text("utf-8") for name in ("map.js", "page.js"))
    page = Template((assets / "page.html").read_text("utf-8")).substitute(
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
    )
    Path(file).write_text(page, "utf-8", newline="\n")
    return [f"{Path(file).name}: {note}" for note in data["scenes"][data["mainScene"]]["thinned"]]
