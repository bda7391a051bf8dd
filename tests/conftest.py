import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party `data/` and `cases/`, which the project may not hold."""
    if not os.environ.get("FINFLAG_DATA"):
        pytest.skip("FINFLAG_DATA is not set")
    return Path(os.environ["FINFLAG_DATA"])
