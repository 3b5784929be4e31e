from types import SimpleNamespace

import numpy as np
import pytest

import roadnets
from mapmatch import Matcher, Trace, plots


@pytest.fixture(scope="session")
def street():
    """Two parallel streets with awkward names. A car drives east on the first, at 10 m/s."""
    names = ["<img src=x onerror=\"document.title='run'\">", r"</script><!-- $\frac{$ & Co"]
    lines = [
        roadnets.Line([(0, y), (1000, y)], name=name, way_id=way)
        for y, name, way in zip((0, 30), names, (11, 22), strict=True)
    ]
    network = roadnets.from_lines(lines)
    time, x = np.arange(60.0), 100 + 10 * np.arange(60.0)

    def trace(y, trace_id="car"):
        lon, lat = network.frame.to_lonlat(x, y).T
        return Trace(time, lat, lon, np.full(60, 90.0), np.full(60, 10.0), trace_id=trace_id)

    # Fixes 20 to 22 stray onto the other street, and 40 to 46 are lost.
    y = np.where(np.arange(60) % 2, 2.0, -2.0)
    y[20:23], y[40:47] = 27.0, np.nan
    lon, lat = network.frame.to_lonlat(x, np.zeros(60)).T
    route = SimpleNamespace(line=np.column_stack([lon, lat])[[0, -1]])
    return SimpleNamespace(
        network=network,
        names=names,
        trace=trace,
        y=y,
        truth=SimpleNamespace(time=time, lon=lon, lat=lat, route=route),
        pointwise=Matcher(network, "nearest", decoder="pointwise", noise_m=5),
        route=Matcher(network, noise_m=5),
    )


@pytest.fixture(scope="session")
def strayed(street):
    return street.pointwise.match(street.trace(street.y))


@pytest.fixture(scope="session")
def run(street):
    traces = [street.trace(street.y, "<b>$a_{$</b>"), street.trace(np.full(60, -12.0), "007")]
    scenes = []
    for matcher, label in (street.pointwise, "_near <i>$x^$"), (street.route, None):
        recorder = plots.Recorder(label)
        for trace in traces:
            recorder.add(matcher.match(trace), street.truth)
        scenes.append(recorder.scene())
    metrics = [
        {"label": scenes[0].label, "match_rate": 0.9, "route_error": 0.3, "training_s": float("nan")},
        {"label": scenes[1].label, "match_rate": np.float64(0.99), "route_error": 0.01, "training_s": 0.0},
    ]
    metrics[1] |= {"match_rate_low": 0.98, "match_rate_high": 0.995}
    return plots.Run(scenes, "<u>$title_$</u>", metrics, 'name = "</pre><script>alert(1)</script>"')


@pytest.fixture
def drawn():
    """The (n, 2) points of the axes' line that has a label."""
    return lambda ax, label: next(
        line.get_xydata() for line in ax.lines if line.get_label().startswith(label)
    )
