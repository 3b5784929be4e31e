"""What the report's script is given. Lengths are whole decimetres."""

from typing import Any

import numpy as np

from mapmatch.plots import palette
from mapmatch.plots.geometry import Lines
from mapmatch.plots.measures import MEASURES, label_of, present, values_of
from mapmatch.plots.scene import DETAIL, RIVAL, Basemap, Details, Run, Scene
from mapmatch.plots.trouble import trouble
from roadnets.arrays import Floats, Ints

MOST_FIXES = 36_000  # of all matchers together
COLOURS = (
    "LAND",
    "ROAD",
    "MAIN_ROAD",
    "TRUTH",
    "OUTAGE",
    "ROUTE",
    "FIX",
    "WRONG",
    "REJECTED",
    "RECKONED",
    "INK",
)


def report_data(run: Run) -> dict[str, Any]:
    main = run.main_scene
    return {
        "title": run.title or "Match",
        "settings": run.settings,
        "metrics": _metrics(run),
        "colours": {name.lower(): getattr(palette, name) for name in COLOURS},
        "basemap": _basemap(main.basemap),
        "mainScene": run.scenes.index(main),
        "scenes": [_scene(scene, MOST_FIXES // len(run.scenes)) for scene in run.scenes],
    }


def _metrics(run: Run) -> dict[str, Any]:
    """Each cell is a value and its interval."""
    if not run.metrics:
        return _counts(run)
    columns = present(run.metrics, list(MEASURES))

    def cell(row: Any, column: str) -> list[str]:
        ends = ("", "_low", "_high")
        value, low, high = (MEASURES[column].written(values_of([row], column, end)[0]) for end in ends)
        return [value, f"{low} to {high}" if low and high else ""]

    rows = [[[label_of(row), ""], *(cell(row, column) for column in columns)] for row in run.metrics]
    return {"columns": ["Matcher", *(MEASURES[column].label for column in columns)], "rows": rows}


def _counts(run: Run) -> dict[str, Any]:
    """What can be said without the truth."""
    rows = []
    for scene in run.scenes:
        located = int(scene.located.sum()) or 1
        shares = (scene.placed & scene.located, scene.fixes["accepted"], scene.ignored)
        sample = f"in {len(scene.trace_ids):,} traces" if len(scene.trace_ids) < scene.all_traces else ""
        rows.append([[cell, ""] for cell in (scene.label, f"{scene.all_traces:,}", f"{scene.all_fixes:,}")])
        rows[-1] += [[f"{100 * np.count_nonzero(share) / located:.2f}", sample] for share in shares]
    columns = ["Matcher", "Traces", "Rows", "Placed (%)", "Accepted (%)", "Outlier or off road (%)"]
    return {"columns": columns, "rows": rows}


def _basemap(basemap: Basemap) -> dict[str, Any]:
    widths, tunnel = palette.ROAD_WIDTHS[basemap.roads["class"]], basemap.roads["tunnel"]
    groups = [
        {"width": width, "tunnel": is_tunnel, **_lines(basemap.lines.only(chosen))}
        for is_tunnel in (True, False)
        for width in np.unique(widths).tolist()
        if (chosen := (widths == width) & (tunnel == is_tunnel)).any()
    ]
    return {"credit": basemap.credit, "groups": groups}


def _scene(scene: Scene, most: int) -> dict[str, Any]:
    details = scene.details or _without_rivals(min(len(scene.fixes), most))
    numbers, rivals = details.fixes["fix"][:most], details.rivals[details.rivals["detail"] < most]
    fixes, traces = scene.fixes[numbers], np.unique(scene.fixes["trace"][numbers])
    xy = {name: _whole(10 * fixes[name].T) for name in fixes.dtype.names or () if name.endswith("xy")}
    flags = {"outage": scene.fixes["outage"], "accepted": scene.fixes["accepted"]}
    flags |= {name: getattr(scene, name) for name in ("reckoned", "rejected", "ignored", "wrong")}
    thinned = []
    if len(numbers) < scene.all_fixes:
        thinned.append(
            f"The map holds {len(numbers):,} of {scene.all_fixes:,} fixes, from {len(traces):,} of "
            f"{scene.all_traces:,} traces: the worst, and others drawn by lot."
        )
    layers = {"routes": scene.routes, "trueRoutes": scene.true_routes, "outages": scene.outages}
    worst = int(trouble(scene)[numbers].argmax()) if len(numbers) and scene.placed.any() else None
    return {
        "label": scene.label,
        "threshold": scene.threshold,
        "fused": scene.fused,
        "thinned": thinned,
        "extent": _whole(10 * np.array(scene.extent())),
        "worstFix": worst,
        "traces": [
            {"number": int(n), "name": scene.trace_name(n), "start": _start(scene, n)} for n in traces
        ],
        **{name: _lines(_of_traces(lines, traces), True) for name, lines in layers.items()},
        "statusNames": [name.replace("_", " ") for name in scene.status_names],
        "wayIds": details.way_ids,
        "wayNames": details.way_names,
        "fixes": {
            "xy": xy["xy"],
            "matchedXy": xy["matched_xy"],
            "trueXy": xy.get("true_xy"),
            "gnssXy": xy.get("gnss_xy"),
            "error": _rounded(fixes["matched_m"], 1) if scene.has_truth else None,
            "seconds": _rounded(fixes["time"] - scene.fixes["time"][scene.first_fix[fixes["trace"]]], 2),
            "way": details.fixes["way"][:most].tolist(),
            **{name: _rounded(fixes[name], 3) for name in ("score", "confidence")},
            **{name: fixes[name].tolist() for name in ("trace", "row", "status")},
            **{name: flag[numbers].view(np.uint8).tolist() for name, flag in flags.items()},
        },
        "rivals": {
            "first": np.searchsorted(rivals["detail"], np.arange(len(numbers) + 1)).tolist(),
            "way": rivals["way"].tolist(),
            "xy": _whole(10 * rivals["xy"].T),
            "score": _rounded(rivals["score"], 2),
            "distance": _rounded(rivals["distance"], 1),
            "angle": _whole(rivals["angle"]),
        },
    }


def _of_traces(lines: Lines, traces: Ints) -> Lines:
    return lines.only(np.isin(lines.owner, traces)).without_repeats(by_owner=True)


def _without_rivals(count: int) -> Details:
    fixes = np.empty(count, DETAIL)
    fixes["fix"], fixes["way"] = np.arange(count), -1
    return Details(fixes, np.empty(0, RIVAL), [], [])


def _start(scene: Scene, trace: int) -> float | None:
    return _rounded(scene.fixes["time"][scene.first_fix[[trace]]], 3)[0]


def _lines(lines: Lines, with_owners: bool = False) -> dict[str, Any]:
    """Each point is a step from the one before, which takes half the digits."""
    steps = np.diff(np.rint(10 * lines.xy).astype(np.int64), axis=0, prepend=0)
    owners = {"owners": lines.owner.tolist()} if with_owners else {}
    return {"steps": steps.ravel().tolist(), "counts": np.diff(lines.first_point).tolist(), **owners}


def _rounded(values: Floats, digits: int) -> list[Any]:
    return np.where(np.isfinite(values), np.round(values.astype(np.float64), digits), None).tolist()  # type: ignore[call-overload]


def _whole(values: Floats) -> list[Any]:
    return np.where(np.isfinite(values), np.rint(np.nan_to_num(values)).astype(np.int64), None).tolist()  # type: ignore[call-overload]
