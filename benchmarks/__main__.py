"""Run the benchmarks, each in a process of its own: python -m benchmarks [NAME ...] [--map PBF]"""

import argparse
import subprocess
import sys
from pathlib import Path

TAKE_A_MAP = ("peers", "confidence", "scale", "loading", "simulating", "plotting", "confidence")


def benchmark_names() -> list[str]:
    """The modules and packages here that can be run. They are not imported, since some need extras."""
    folder = Path(__file__).parent
    packages = [file.parent.name for file in folder.glob("*/__main__.py")]
    scripts = [file.stem for file in folder.glob("[!_]*.py") if '== "__main__"' in file.read_text("utf-8")]
    return sorted(packages + scripts)


def main() -> None:
    known = benchmark_names()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(known)}; by default all")
    parser.add_argument("--map", type=Path, metavar="PBF", help=f"the map for {', '.join(TAKE_A_MAP)}")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(known)):
        parser.error(f"there is no benchmark {unknown[0]!r}. Choose from {', '.join(known)}.")
    if arguments.map and not arguments.map.is_file():
        parser.error(f"there is no file {arguments.map}.")
    failed = []
    for name in arguments.names or known:
        print(f"\n## {name}\n", flush=True)
        own_arguments = [arguments.map] if arguments.map and name in TAKE_A_MAP else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *own_arguments]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
