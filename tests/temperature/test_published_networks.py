import numpy as np
import pandas as pd
import pytest
import torch

from windtwin.models.temperature.published import COMPARISONS, HYBRID
from windtwin.models.temperature.published.networks import NETWORKS, ShrinkageBlock, joined
from windtwin.models.temperature.published.training import Published, examples_of, fit_published
from windtwin.models.temperature.track import Period, Track


def track(values, missing=()):
    times = pd.date_range("2024", periods=len(values), freq="10min", tz="UTC")
    rows = pd.DataFrame({"oil": values}, times).drop(times[list(missing)])
    return Track("A", rows, "oil", pd.Timedelta("10min"))


def test_no_window_crosses_a_gap_a_period_or_a_turbine():
    tracks = [track(np.arange(101.0), missing=[30]), track(1000 + np.arange(50.0))]
    rows = examples_of(tracks, [Period.TRAINING], [3])
    assert (np.diff(rows[:, :6]) == 1).all()
    assert len(rows) == (30 - 5) + (34 - 5) + (32 - 5)
    assert np.nanmax(rows[rows[:, 0] < 1000]) == 64
    assert np.isnan(rows[:, 6]).sum() == 3 * 2


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_reads_the_newest_value_and_no_other_row(name):
    torch.manual_seed(0)
    network, windows = NETWORKS[name]().eval(), torch.rand(8, 5, requires_grad=True)
    network(windows)[:4].sum().backward()
    assert windows.grad[:4, -1].abs().sum() > 0
    assert not windows.grad[4:].any()


def test_the_hybrid_starts_from_its_two_parts():
    cnn, bilstm = NETWORKS["cnn"](), NETWORKS["bilstm"]()
    hybrid = joined(cnn, bilstm).state_dict()
    parts = bilstm.state_dict() | {k: w for k, w in cnn.state_dict().items() if "front" in k}
    fresh = [name for name, weight in hybrid.items() if not torch.equal(weight, parts[name])]
    assert fresh == ["cell.weight_ih_l0", "cell.weight_ih_l0_reverse"]


def test_shrinkage_is_a_soft_threshold_at_a_share_of_the_mean_size():
    block = ShrinkageBlock(1)
    block.body, block.gate = torch.nn.Identity(), torch.nn.Threshold(99, 0)  # a share of one half
    x = torch.tensor([[[4.0, -1.0, -7.0]]])
    assert (block(x) - x).tolist() == [[[2.0, 0.0, -5.0]]]


@pytest.mark.parametrize("name", [HYBRID, *COMPARISONS])
def test_each_network_learns_and_survives_storage(name):
    wave = track(50 + 10 * np.sin(np.arange(1100) * 1.3))
    train, later = (examples_of([wave], [Period(at)], [1, 2]) for at in (0, 2))
    trained = fit_published(name, train, [1, 2])
    assert trained.low == np.nanmin(train)
    restored = Published.model_validate_json(trained.model_dump_json())
    errors = restored.predict(later[:, :5]) - later[:, 6:]
    assert (np.nanmean(errors**2, 0) ** 0.5 < 0.6 * later.std(0)[0]).all()
