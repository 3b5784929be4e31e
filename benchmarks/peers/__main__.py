"""The default matcher beside its peers: python -m benchmarks.peers [MAP] [--cases NAME ...] [--settings]"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.peers import tables
from benchmarks.peers.cases import CASES
from benchmarks.peers.comparison import compare
from benchmarks.peers.engines import OURS, PEERS, engine_class, is_installed
from benchmarks.peers.preparation import measure_preparation
from benchmarks.peers.roads import shared_roads
from benchmarks.peers.scoring import Judge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", nargs="?", default="helsinki", help="a bundled map or a file")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--settings", action="store_true", help="also print the peers' best settings")
    arguments = parser.parse_args()
    names = [OURS, *filter(is_installed, PEERS)]
    with tempfile.TemporaryDirectory() as folder:
        roads = shared_roads(arguments.map, Path(folder))
        print(f"{Path(arguments.map).name}: {roads.network}")
        engines = {name: engine_class(name)(roads, Path(tempfile.mkdtemp(dir=folder))) for name in names}
        judge, outcomes = Judge(roads.network), {}
        for case in arguments.cases:
            print(f"{case}...", file=sys.stderr)
            outcomes[case] = compare(engines, CASES[case], judge)
        tables.print_figures(outcomes, names)
        if arguments.settings and names != [OURS]:
            tables.print_settings(outcomes, names[1:])
        tables.print_preparations({name: measure_preparation(name, roads) for name in names})


if __name__ == "__main__":
    main()
