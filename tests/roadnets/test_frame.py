import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadnets import Frame

EARTH = pyproj.Geod(ellps="WGS84")
centres = st.tuples(
    st.floats(-180, 180).map(lambda x: round(x, 6)), st.floats(-80, 80).map(lambda x: round(x, 6))
)


def around(centre, reach_m):
    random = np.random.default_rng(0)
    lon, lat = np.tile(centre, (50, 1)).T
    return EARTH.fwd(lon, lat, random.uniform(0, 360, 50), random.uniform(0, reach_m, 50))[:2]


@given(centres)
def test_metres_agree_with_proj_and_lead_back(centre):
    frame, (lon, lat) = Frame.at(*centre), around(centre, 1e6)
    xy = frame.to_xy(lon, lat)
    np.testing.assert_allclose(xy.T, pyproj.Proj(frame.crs)(lon, lat), atol=1e-3)
    assert EARTH.inv(lon, lat, *frame.to_lonlat(*xy.T).T)[2].max() < 1e-3


@pytest.mark.parametrize("centre", [(0, 0), (11, 48), (25, 70), (180, -17), (-122, 47)])
def test_lengths_and_bearings_within_100_km_are_those_on_the_ground(centre):
    frame, (lon, lat) = Frame.at(*centre), around(centre, 1e5)
    heading = np.linspace(0, 360, 50)
    step = frame.to_xy(*EARTH.fwd(lon, lat, heading, np.full(50, 100.0))[:2]) - frame.to_xy(lon, lat)
    np.testing.assert_allclose(np.hypot(*step.T), 100, rtol=1.3e-4)
    miss = np.degrees(np.arctan2(*step.T)) - heading - frame.north(lon)
    assert np.abs((miss + 180) % 360 - 180).max() < 0.02


def test_missing_points_and_the_far_side_have_no_place():
    assert np.isnan(Frame.at(11, 48).to_xy([np.nan, -169], [48, -48])).all()
