"""Redraw the pictures of the README and the docs: `python docs/images/redraw.py`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

# A command, and the pictures that are taken from it.
SOURCES = {
    ("run", "paper"): ["track.png", "scores.png", "comparison.png"],
    ("run", "tunnel"): ["errors.png", "surfaces.png"],
    ("sweep", "noise-sweep"): ["sweep.png"],
}


def mapmatch(*arguments: str) -> None:
    subprocess.run([sys.executable, "-c", "from mapmatch.cli import main; main()", *arguments], check=True)


def main() -> None:
    for command, names in SOURCES.items():
        with tempfile.TemporaryDirectory() as folder:
            mapmatch(*command, "-o", folder)
            mapmatch("plot", folder)
            for name in names:
                # 256 colours take a third of the space.
                with Image.open(Path(folder) / name) as picture:
                    small = picture.convert("RGB").quantize(256, Image.Quantize.MEDIANCUT, kmeans=2)
                small.save(Path(__file__).with_name(name), optimize=True)


if __name__ == "__main__":
    main()
