"""Each rule against values worked by hand."""

import numpy as np
import pytest
import torch

from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.settings import NetworkSettings
from windtwin.models.multitask.weightings import WEIGHTINGS, cov_l2
from windtwin.models.multitask.weightings.pcgrad import projection_weights

HISTORY = [(4.0, 1.0), (2.0, 0.9), (1.0, 0.8)]


def rule(name):
    """On a network of two tasks whose one shared layer is a weight matrix of two values."""
    network = ARCHITECTURES["mlp"](2, 2, 1, NetworkSettings(expert_layers=(1,)))
    shared = network.hidden[0]
    with torch.no_grad():
        shared.weight.copy_(torch.tensor([[[3.0], [4.0]]]))
    return WEIGHTINGS[name](network), shared


def pull(weighting, losses):
    """The derivative of the training objective in each loss."""
    losses = torch.tensor([losses], requires_grad=True)
    weighting.backward(losses)
    return losses.grad[0].tolist()


def linear_losses(shared, gradients, values=(1.0, 1.0)):
    """Losses with the given values, and the given gradients on the shared weights."""
    change = (shared.weight - shared.weight.detach()).view(1, 2) + 0 * shared.bias.view(1, 1)
    return change @ torch.tensor(gradients).T + torch.tensor([values])


def test_equal():
    assert pull(rule("equal")[0], (4.0, 1.0)) == [1, 1]


def test_uncertainty():
    weighting, _ = rule("uncertainty")
    assert pull(weighting, (4.0, 1.0)) == pytest.approx([0.82436, 0.82436], abs=1e-5)
    [learnt] = weighting.parameters()
    assert learnt.grad[0].tolist() == pytest.approx([-2.79744, -0.32436], abs=1e-5)


def test_geometric():
    assert pull(rule("geometric")[0], (4.0, 1.0)) == pytest.approx([0.25, 1.0])


def test_dwa():
    weighting, _ = rule("dwa")
    weighting.end_epoch(torch.tensor([[3.0, 2.0]]))
    assert pull(weighting, (1.0, 1.0)) == [1, 1]
    weighting.end_epoch(torch.tensor([[3.0, 1.0]]))
    assert pull(weighting, (1.0, 1.0)) == pytest.approx([1.12435, 0.87565], abs=1e-5)


def test_slaw():
    weighting, _ = rule("slaw")
    pulls = [pull(weighting, losses) for losses in HISTORY]
    assert pulls[0] == [1, 1]
    assert pulls[2] == pytest.approx([0.12289, 1.87711], abs=1e-5)


def test_cov_l2():
    weighting, _ = rule("cov-l2")
    for losses in HISTORY:
        weighting.end_epoch(torch.tensor([losses]))
    # The penalty has not varied, so the two tasks share everything.
    assert weighting.weights[0].tolist() == pytest.approx([0.69990, 0.30010], abs=1e-5)


def test_cov_l2_starts_with_the_ridge_as_an_equal_task():
    weighting, shared = rule("cov-l2")
    weighting.backward(linear_losses(shared, [[0.0, 0.0], [0.0, 0.0]]))
    expected = 2 * cov_l2.RIDGE * np.array([3, 4]) / 3
    assert shared.weight.grad.flatten().tolist() == pytest.approx(expected)


def test_pcgrad():
    weighting, shared = rule("pcgrad")
    weighting.backward(linear_losses(shared, [[1.0, 0.0], [-1.0, 1.0]]))
    assert shared.weight.grad.flatten().tolist() == pytest.approx([0.5, 1.5])


def test_pcgrad_leaves_agreeing_and_vanishing_gradients_alone():
    gradients = torch.tensor([[[1.0, 0.0], [1.0, 1.0], [0.0, 0.0]]])
    assert projection_weights(gradients @ gradients.mT).tolist() == [[1, 1, 1]]


def test_gradnorm():
    weighting, shared = rule("gradnorm")
    weighting.backward(linear_losses(shared, [[3.0, 0.0], [0.0, 1.0]]))
    assert shared.weight.grad.flatten().tolist() == [3, 1]  # the balancing does not reach it
    # G = (3, 1) against a target of 2, so Adam's first step takes u to (-0.025, 0.025).
    assert weighting.weights[0].tolist() == pytest.approx([0.975005, 1.024995], abs=1e-5)


def test_gradnorm_settles_where_the_slow_task_pulls_harder():
    weighting, _ = rule("gradnorm")
    weighting.first_losses, trail = torch.ones(1, 2), []
    for _ in range(300):
        weighting.rebalance(torch.tensor([[0.6, 0.4]]), torch.ones(1, 2))
        trail.append(weighting.weights[0, 0].item())
    # The targets are 1.2^1.5 = 1.3145 and 0.8^1.5 = 0.7155; between them the loss is flat.
    assert 2 - 0.7155 - 0.01 < np.mean(trail[-100:]) < 1.3145 + 0.01
