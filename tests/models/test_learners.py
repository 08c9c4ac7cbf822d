"""The contract of every learner, and the numerical parts under them."""

from dataclasses import fields

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from windtwin.models.blend import choose_shares
from windtwin.models.cross_validation import deal_folds
from windtwin.models.intervals import Gauge, Margins, Misses, margins_for
from windtwin.models.learners import LEARNERS, process
from windtwin.models.learners.base import Lesson, linear_trend
from windtwin.models.learners.exponentials import bell, matern, silu
from windtwin.models.learners.kernel import Kernel, prior
from windtwin.models.scores import measures
from windtwin.models.settings import ModelSettings

SETTINGS = ModelSettings(architecture="mlp", expert_layers=(64, 64), epochs=60, learning_rate=0.005)
BOTH = np.arange(2)


def truth(x):
    return np.column_stack([np.sin(1.5 * x[:, 0]) + x[:, 1], x[:, 0] * x[:, 1]])


def points(count, seed=0):
    return np.random.default_rng(seed).uniform(-1.5, 1.5, (count, 2))


@pytest.mark.parametrize("name", list(LEARNERS))
def test_a_learner_fits_its_own_rows_despite_gaps_and_is_plain_arrays(name):
    x, fresh = points(120), points(200, seed=1)
    y = truth(x)
    y[:10, 0] = np.nan
    y[100:] = y[100:, ::-1] * -1  # wrong, and outside the first subset
    subsets = np.array([np.arange(120) < 100, np.ones(120, bool)])
    clean, spoilt = LEARNERS[name].fit(Lesson(x, y, SETTINGS), subsets)
    errors = [abs(model.predict(fresh, BOTH) - truth(fresh)).mean() for model in (clean, spoilt)]
    assert errors[0] < min(0.2, errors[1])
    arrays = {field.name: getattr(clean, field.name) for field in fields(clean)}
    assert all(array.dtype != object for array in arrays.values())
    again = LEARNERS[name](**arrays).predict(fresh, BOTH[1:])
    assert again == pytest.approx(clean.predict(fresh, BOTH)[:, 1:])


@pytest.mark.parametrize("oblique", [False, True])
def test_the_evidence_and_its_gradient(oblique):
    from scipy.stats import multivariate_normal

    x = points(25)
    y, mean = truth(x)[:, 0], prior(2, oblique)[0]
    parameters = mean + np.random.default_rng(2).normal(0, 0.5, len(mean))
    kernel = Kernel(parameters, x)
    value, gradient = kernel.evidence(y)
    density = multivariate_normal(cov=kernel(x) + kernel.noise * np.eye(25)).logpdf(y)
    assert value == pytest.approx(-density - 12.5 * np.log(2 * np.pi))
    differences = approx_fprime(parameters, lambda p: Kernel(p, x).evidence(y)[0], 1e-5)
    assert gradient == pytest.approx(differences, abs=2e-3)


def test_the_compiled_exponentials_agree_with_numpys_to_round_off():
    r = np.append(np.random.default_rng(0).exponential(3, 10_000), [0, 1e-300, 99, 101, 1e150])
    close = {"rtol": 1e-14, "atol": 1e-40}
    np.testing.assert_allclose(bell(r.copy()), np.exp(-r), **close)
    r = r[r < 50]
    np.testing.assert_allclose(matern(r**2), (1 + r + r**2 / 3) * np.exp(-r), **close)
    x = np.append(r, -r)
    np.testing.assert_allclose(silu(x.copy()), x * expit(x), **close)
    assert matern(np.array([-1e-15])) == pytest.approx(1, abs=1e-14)


def test_with_more_rows_than_centres_all_rows_still_count(monkeypatch):
    monkeypatch.setattr(process, "MOST_CENTRES", 40)
    monkeypatch.setattr(process, "TUNING_ROWS", 100)
    x, fresh = points(3000), points(200, seed=1)
    y = truth(x) + np.random.default_rng(3).normal(0, 0.2, (3000, 2))
    y[:2900, 1] = np.nan
    [model] = process.Process.fit(Lesson(x, y, SETTINGS), np.ones((1, 3000), bool))
    errors = abs(model.predict(fresh, BOTH) - truth(fresh)).mean(axis=0)
    assert len(model.centres) == 40
    assert (errors < [0.025, 0.08]).all()


def test_the_trend_of_exact_data_is_exact():
    x = points(10)
    assert linear_trend(x, x @ [2, -3] + 5) == pytest.approx([2, -3, 5])


def test_opposite_errors_are_blended_and_a_diverged_learner_is_left_out():
    errors = np.array([[[3, 1]], [[-2, 2]], [[np.nan, np.nan]]]) * np.ones((1, 5, 1))
    assert choose_shares(errors, [0.02] * 3).T.tolist() == [[0.4, 0.6, 0], [1, 0, 0]]


def test_margins_follow_novelty_only_where_errors_do():
    random = np.random.default_rng(0)
    novelty, noise = random.uniform(0.01, 1, 4000), random.normal(size=(4000, 2))
    margins = Margins.fit(noise * np.column_stack([novelty, np.ones(4000)]), novelty)
    assert margins.power == pytest.approx([1, 0])
    assert margins.factor == pytest.approx([1.645, 1.645], rel=0.05)
    assert np.isnan(Margins.fit(noise[:8], novelty[:8]).factor).all()


def test_margins_shrink_as_far_as_the_model_expects_unless_it_has_few_rows_or_very_many():
    errors, novelty = np.random.default_rng(0).normal(size=(4000, 1)), np.full(4000, 0.5)
    evidence = [Misses(errors, novelty, Gauge(np.array([0.8]), 0.5, 80))]
    few, some, many = (
        margins_for(Gauge(np.array([0.2]), 0.5, rows), evidence) for rows in (50, 100, 3000)
    )
    assert few(novelty[:1]) == pytest.approx(1.645, rel=0.05)
    assert some(novelty[:1]) == pytest.approx(few(novelty[:1]) / 4)
    assert many(novelty[:1]) == pytest.approx(few(novelty[:1]))


def test_a_process_expects_the_noise_that_it_is_given():
    """The geometric mean size of a normal error is 0.53 of its deviation."""
    x = points(300)
    lesson = Lesson(
        x, truth(x) + np.random.default_rng(1).normal(0, [0.1, 0.3], (300, 2)), SETTINGS
    )
    [model] = process.Process.fit(lesson, np.ones((1, 300), bool))
    assert [model.expected_error(lesson, k) for k in BOTH] == pytest.approx([0.053, 0.159], rel=0.2)


def test_no_fold_takes_all_of_a_rare_output():
    y = np.ones((100, 2))
    y[np.arange(100) % 25 > 0, 1] = np.nan
    assert len(set(deal_folds(y, 5)[::25])) == 4


def test_measures():
    assert measures(np.array([1, 2, 3, np.nan]), np.array([1.0, 2, 4, 9])) == pytest.approx(
        {"r2": 0.5, "mae": 1 / 3, "mape": 100 / 9, "error": 100 / 9}
    )
    signed = measures(np.array([-1.0, 3]), np.array([0.0, 3]))
    assert (signed["mape"], signed["error"]) == (None, 25)
