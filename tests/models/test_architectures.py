"""The contract of every architecture, alone and with every weighting."""

import numpy as np
import pytest
import torch

from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.layers import LstmStep, by_member
from windtwin.models.multitask.settings import NetworkSettings
from windtwin.models.multitask.training import shuffled, train_networks
from windtwin.models.multitask.weightings import WEIGHTINGS


def build(name, members=2, **sizes):
    torch.manual_seed(0)
    settings = NetworkSettings(expert_layers=(16, 16), **sizes)
    return ARCHITECTURES[name](3, 2, members, settings).double()


def reaches(loss, module):
    gradients = torch.autograd.grad(loss, list(module.parameters()), retain_graph=True)
    return torch.stack([g.flatten(1).abs().sum(dim=1) for g in gradients]).sum(dim=0) > 0


@pytest.mark.parametrize("name", list(ARCHITECTURES))
def test_rows_do_not_affect_each_other(name):
    network, x = build(name), torch.rand(2, 9, 3).double()
    assert torch.allclose(network(x.flip(1)).flip(1), network(x))
    assert torch.allclose(network(x[:, 4:5]), network(x)[:, 4:5])


@pytest.mark.parametrize("name", list(ARCHITECTURES))
def test_a_member_is_a_whole_network_of_its_own(name):
    three, alone, x = build(name, 3), build(name, 1), torch.rand(3, 5, 3).double()
    vector = by_member(list(three.parameters()), 3)[1]
    torch.nn.utils.vector_to_parameters(vector, alone.parameters())
    assert torch.allclose(alone(x[1:2]), three(x)[1:2])


@pytest.mark.parametrize("weighting", list(WEIGHTINGS))
@pytest.mark.parametrize("architecture", list(ARCHITECTURES))
def test_every_pair_learns_despite_gaps(architecture, weighting):
    x = np.random.default_rng(0).random((32, 2))
    y = np.column_stack([x[:, 0], 1 - x[:, 1]])
    y[::5, 0] = np.nan
    settings = NetworkSettings(
        architecture=architecture,
        weighting=weighting,
        expert_layers=(48,),
        tower_layers=(32,),
        epochs=40,
        batch_size=32,
        learning_rate=0.008,
    )
    _, history = train_networks(x, y, np.ones((1, 32), bool), settings)
    assert (history.losses[-1, 0] < np.nanvar(y, axis=0) / 2).all()


def test_the_lstm_step_is_pytorchs_lstm_on_one_step():
    step, lstm, x = LstmStep(1, 3, 4), torch.nn.LSTM(3, 4, batch_first=True), torch.rand(6, 1, 3)
    used = [*range(4), *range(8, 16)]  # without the forget gate
    with torch.no_grad():
        step.gates.weight.copy_(lstm.weight_ih_l0[used].T)
        step.gates.bias.copy_((lstm.bias_ih_l0 + lstm.bias_hh_l0)[used])
    assert torch.allclose(step(x.transpose(0, 1))[0], lstm(x)[0][:, 0], atol=1e-6)


def test_mmoe_gates_weigh_the_experts():
    network, x = build("mmoe", 1), torch.rand(1, 5, 3).double()
    expected = torch.einsum("kre,erw->krw", network.gates(x).softmax(dim=-1), network.pool(x))
    assert torch.allclose(network.trunk(x), expected)


@pytest.mark.parametrize(("levels", "expected"), [(1, [True, False]), (2, [True, True])])
def test_a_ple_task_reaches_anothers_expert_only_through_the_shared_gate(levels, expected):
    network = build("ple", 1, levels=levels)
    first_task = network(torch.rand(1, 20, 3).double())[..., 0].sum()
    assert reaches(first_task, network.levels[0].own).tolist() == expected
    assert reaches(first_task, network.levels[-1].own).tolist() == [True, False]


def test_a_member_sees_all_its_own_rows_and_no_others():
    subsets = np.array([[1, 1, 0, 1, 1], [0, 1, 1, 0, 0]], bool)
    assert [set(rows) for rows in shuffled(subsets).tolist()] == [{0, 1, 3, 4}, {1, 2}]


def test_a_preset_fills_in_what_is_left_out():
    settings = NetworkSettings(preset="gearbox-paper", weighting="dwa")
    assert (settings.architecture, settings.weighting) == ("ple-lstm", "dwa")
    with pytest.raises(ValueError, match="did you mean 'gearbox-paper'"):
        NetworkSettings(preset="gearbox")
