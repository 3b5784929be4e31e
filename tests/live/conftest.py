import pytest

import mapmatch
import roadnets


@pytest.fixture(scope="session")
def town():
    return mapmatch.Matcher(roadnets.load("helsinki"))
