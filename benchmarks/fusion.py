"""The GPS/DR filter's accuracy, dead reckoning's drift, and the filter's speed against filterpy's.

uv run --group bench python -m benchmarks.fusion [LOG.csv]

A log has the columns time, lat, lon, wheel_speed, yaw_rate, true_lat and true_lon.
"""

import math
import sys
import time

import numpy as np
import pandas as pd

import roadnets
import sim
from mapmatch import Trace
from mapmatch.fusion import Filter, FusionSettings, dead_reckon, fuse

CAUSAL, SMOOTHED = FusionSettings(smooth=False), FusionSettings()
DRIVES = 200


def drives_on(source: str, grade: str, count: int = DRIVES, **tables) -> list[sim.Drive]:
    settings = sim.SimSettings(gyro={"preset": grade}, odometer={"preset": grade}, **tables)
    return sim.simulate(roadnets.load(source), settings, indices=range(count))


def trace_of(drive: sim.Drive) -> Trace:
    return Trace(**drive.measurements.columns())


def distances(track, true_lon, true_lat) -> np.ndarray:
    return np.hypot(*sim.errors_against(track.lon, track.lat, true_lon, true_lat))


def report_accuracy(name: str, logs: list[tuple[Trace, np.ndarray, np.ndarray]]) -> None:
    raw = np.concatenate([distances(*log) for log in logs])
    line = f"{name}: raw {np.nanmean(raw):.1f} m"
    for label, settings in ("causal", CAUSAL), ("smoothed", SMOOTHED):
        tracks = [fuse(log[0], settings) for log in logs]
        off = np.concatenate([distances(track, *log[1:]) for track, log in zip(tracks, logs, strict=True)])
        sigmas = off / np.concatenate([track.accuracy for track in tracks])
        line += f"; {label} {np.nanmean(off):.1f} m, {np.mean(sigmas < 3):.1%} within 3 x accuracy"
    print(line)


def unaided_end_errors(drives: list[sim.Drive]) -> list[float]:
    errors = []
    for drive in drives:
        truth = drive.truth
        track = dead_reckon(trace_of(drive), lon=truth.lon[0], lat=truth.lat[0], heading=truth.heading[0])
        errors.append(distances(track, truth.lon, truth.lat)[-1])
    return errors


def report_drift() -> None:
    exact = unaided_end_errors(
        drives_on("helsinki", "perfect", drives={"length_m": 5000, "u_turn_share": 0.3})
    )
    print(f"errors off, 5 km: worst end error {max(exact):.3f} m")
    for source in "kotka", "helsinki":
        for grade in "consumer", "automotive", "tactical":
            unaided = unaided_end_errors(drives_on(source, grade, drives={"length_m": 1000}))
            filtered = []
            for drive in drives_on(source, grade, gnss={"preset": "open"}):
                trace, truth = trace_of(drive), drive.truth
                trace.lat[truth.travelled > truth.travelled[-1] - 1000] = np.nan
                filtered.append(distances(fuse(trace, CAUSAL), truth.lon, truth.lat)[-1])
            print(
                f"{source}, {grade}: 68% drift under {np.percentile(unaided, 68) / 1000:.2%} of 1 km "
                f"unaided, {np.percentile(filtered, 68) / 1000:.2%} after the filter has had 2 km of fixes"
            )


def run_filterpy(trace: Trace, heading: float) -> np.ndarray:
    """The usual five states (position, heading, gyro bias, odometer scale), given the true first heading."""
    from filterpy.kalman import ExtendedKalmanFilter

    class DeadReckoning(ExtendedKalmanFilter):
        def predict_x(self, u=0):
            self.x = self.x + u

    fixes = roadnets.Frame.at(trace.lon[0], trace.lat[0]).to_xy(trace.lon, trace.lat)
    ekf, sees = DeadReckoning(dim_x=5, dim_z=2), np.eye(2, 5)
    ekf.x, ekf.R = np.array([0, 0, math.radians(heading), 0, 1.0]), 36 * np.eye(2)
    ekf.P, ekf.Q = np.diag([36, 36, 1e-2, 1e-6, 4e-4]), np.diag([1e-2, 1e-2, 1e-7, 1e-12, 1e-9])
    track = np.zeros((len(trace), 2))
    steps = np.diff(trace.time).tolist(), trace.wheel_speed[1:].tolist(), trace.yaw_rate[1:].tolist()
    for row, (seconds, wheel_speed, yaw_rate) in enumerate(zip(*steps, strict=True), start=1):
        _, _, bearing, bias, scale = ekf.x.tolist()
        turn, metres = (math.radians(yaw_rate) - bias) * seconds, wheel_speed * seconds
        east, north = metres * math.sin(bearing + turn / 2), metres * math.cos(bearing + turn / 2)
        ekf.F[0, 2], ekf.F[1, 2], ekf.F[2, 3] = scale * north, -scale * east, -seconds
        ekf.F[0, 4], ekf.F[1, 4] = east, north
        ekf.predict(np.array([scale * east, scale * north, turn, 0, 0]))
        if not math.isnan(fixes[row, 0]):
            ekf.update(fixes[row], lambda _: sees, lambda x: x[:2])
        track[row] = ekf.x[:2]
    return track


def run_stepwise(trace: Trace) -> None:
    live = Filter()
    columns = (
        np.diff(trace.time, prepend=trace.time[0]),
        trace.wheel_speed,
        trace.yaw_rate,
        trace.lon,
        trace.lat,
    )
    for seconds, wheel_speed, yaw_rate, lon, lat in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        live.predict(seconds, wheel_speed, yaw_rate)
        if not math.isnan(lat):
            live.update(lon=lon, lat=lat)
            _ = live.estimate


def report_speed(rate_hz: int) -> None:
    settings = sim.SimSettings(gyro={"rate_hz": rate_hz}, odometer={"rate_hz": rate_hz})
    drives = sim.simulate(roadnets.load("grid"), settings, indices=range(200 // rate_hz))
    traces = {drive: trace_of(drive) for drive in drives}
    runners = {
        "filterpy": lambda drive: run_filterpy(traces[drive], drive.truth.heading[0]),
        "fuse, causal": lambda drive: fuse(traces[drive], CAUSAL),
        "fuse, smoothed": lambda drive: fuse(traces[drive], SMOOTHED),
        "Filter, step by step": lambda drive: run_stepwise(traces[drive]),
    }
    micros = {}
    for name, run in runners.items():
        run(drives[0])
        started = time.process_time()
        for drive in drives:
            run(drive)
        micros[name] = (time.process_time() - started) / sum(map(len, drives)) * 1e6
        ratio = micros["filterpy"] / micros[name]
        print(f"sensors at {rate_hz} Hz, {name}: {micros[name]:.2f} µs a row, {ratio:.0f} x")


def main() -> None:
    for preset in "open", "phone", "urban", "canyon":
        drives = drives_on("helsinki", "automotive", gnss={"preset": preset})
        report_accuracy(preset, [(trace_of(drive), drive.truth.lon, drive.truth.lat) for drive in drives])
    for path in sys.argv[1:]:
        log = pd.read_csv(path)
        trace = Trace(log.time, log.lat, log.lon, wheel_speed=log.wheel_speed, yaw_rate=log.yaw_rate)
        report_accuracy(path, [(trace, log.true_lon, log.true_lat)])
    report_drift()
    report_speed(rate_hz=10)
    report_speed(rate_hz=1)


if __name__ == "__main__":
    main()
