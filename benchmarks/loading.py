"""Time the loading of maps, in CPU seconds: `python -m benchmarks.loading [MAP.osm.pbf]`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import osmium
import osmnx

import roadnets
from benchmarks.meters import fastest
from roadnets.folders import cache_folder
from roadnets.maps import extract_path
from roadnets.tags import way_traits

# In a process of its own, without osmnx, so that the peak is the grid's.
LARGE_GRID = """
import roadnets
from benchmarks.meters import peak_mb, timed
roadnets.grid()
seconds, network = timed(lambda: roadnets.grid(rows=708, columns=708))
print(f"grid of {network.edge_count:,} edges: {seconds:.2f} s, peak memory of the process {peak_mb():.0f} MB")
"""


def report(label: str, work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    seconds, result = fastest(work, repeats)
    print(f"{label:<40}{seconds:9.4f} s", flush=True)
    return seconds, result


def first_load(source: Path) -> roadnets.Network:
    for file in cache_folder("networks").glob("*"):
        file.unlink()
    return roadnets.load(source)


def write_roads_as_xml(pbf: Path, xml: Path) -> None:
    """Only the ways that we keep, and their nodes. osmnx refuses a clipped way, so it is spared those."""
    ways, nodes = set(), set()
    for way in osmium.FileProcessor(pbf).with_locations().with_filter(osmium.filter.KeyFilter("highway")):
        if way.is_way() and way_traits(dict(way.tags), "car") and all(n.location.valid() for n in way.nodes):
            ways.add(way.id)
            nodes.update(node.ref for node in way.nodes)
    with osmium.SimpleWriter(xml) as writer:
        for one in osmium.FileProcessor(pbf, osmium.osm.NODE | osmium.osm.WAY):
            if one.id in (nodes if one.is_node() else ways):
                writer.add(one)


def time_map(pbf: Path, folder: Path) -> None:
    xml, graphml, gpkg = (folder / f"roads.{ending}" for ending in ("osm", "graphml", "gpkg"))
    write_roads_as_xml(pbf, xml)
    first, network = report("PBF, first load", lambda: first_load(pbf), repeats=3)
    again, _ = report("PBF, from the cache", lambda: roadnets.load(pbf), repeats=3)
    parsing, graph = report(
        "osmnx, from XML of the roads alone",
        lambda: osmnx.graph_from_xml(xml, retain_all=True, simplify=False),
    )
    simplifying, graph = report("osmnx, cutting that at junctions", lambda: osmnx.simplify_graph(graph))
    report("that XML, first load", lambda: first_load(xml))
    report("that osmnx graph", lambda: roadnets.load(graph))
    osmnx.save_graphml(graph, graphml)
    report("its GraphML, first load", lambda: first_load(graphml))
    report("to_networkx", lambda: roadnets.to_networkx(network))
    report("to_geodataframe", lambda: roadnets.to_geodataframe(network))[1].to_file(gpkg)
    report("its GeoPackage, first load", lambda: first_load(gpkg))
    report("edited", lambda: roadnets.edited(network))
    print(network)
    print(
        f"first load: {(parsing + simplifying) / first:.1f} times osmnx, {parsing / first:.1f} unsimplified"
    )
    print(f"from the cache: {first / again:.0f} times the first load")


def main() -> None:
    subprocess.run([sys.executable, "-c", LARGE_GRID], check=True)
    with tempfile.TemporaryDirectory() as folder:
        roadnets.load(roadnets.to_geodataframe(roadnets.load("kotka")))  # imports and kernels are not timed
        os.environ["MAPMATCH_CACHE"] = folder
        time_map(Path(sys.argv[1]) if len(sys.argv) > 1 else extract_path("helsinki"), Path(folder))


if __name__ == "__main__":
    main()
