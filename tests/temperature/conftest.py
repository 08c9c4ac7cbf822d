import gzip

import pandas as pd
import pytest

from windtwin.data.scada.columns import Columns
from windtwin.data.scada.export import list_files
from windtwin.data.scada.fleet import fleet_from_frame, read_fleet
from windtwin.data.scada.synthetic import synthetic_farm
from windtwin.models.temperature.card import Training
from windtwin.models.temperature.training import fit_model


@pytest.fixture(scope="session")
def farm():
    """Two healthy turbines, indexed by the days since their first reading."""
    rows = synthetic_farm(60, turbines=2)
    rows["time"] = rows.time.dt.tz_localize("UTC")
    return rows.set_index(((rows.time - rows.time.min()) / pd.Timedelta("1D")).rename(None))


@pytest.fixture(scope="session")
def fleet_of():
    return lambda rows: fleet_from_frame(rows, Columns(target="oil_temperature"))


@pytest.fixture(scope="session")
def model(farm, fleet_of):
    """Trained on the first twelve days."""
    return fit_model(fleet_of(farm[farm.index < 12]), Training(horizons=[1, 6]))[0]


@pytest.fixture
def read(tmp_path):
    def call(files, **columns):
        for name, rows in (files if isinstance(files, dict) else {"A.csv": files}).items():
            text = (rows if isinstance(rows, str) else rows.to_csv(index=False)).encode()
            (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
        return read_fleet(list_files([tmp_path]), Columns(**{"target": "oil"} | columns))

    return call
