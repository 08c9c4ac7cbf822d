import pandas as pd
import pytest

from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import fleet_from_frame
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
