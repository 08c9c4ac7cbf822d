"""From rows to honest predictions."""

import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.space import Parameter
from windtwin.data.tables import Table
from windtwin.fem.workers import second_core
from windtwin.models.adaptive import most_useful
from windtwin.models.card import Card
from windtwin.models.champion import challenge
from windtwin.models.fit import Fit
from windtwin.models.fitting import fit_champion, fit_corrected, fit_quickly, recipe, split
from windtwin.models.scores import score
from windtwin.models.settings import ModelSettings
from windtwin.models.surrogate import Surrogate

INPUTS, OUTPUTS = ["length", "angle", "metal"], ["stiffness", "offset"]


def solved(count, seed=0, noise=0.0):
    random = np.random.default_rng(seed)
    length, angle = random.uniform(20, 80, count), random.uniform(-30, 30, count)
    metal = random.choice(["steel", "brass"], count)
    stiffness = np.where(metal == "steel", 2e6, 1e6) / length**2 * (2 + np.sin(angle / 10))
    return pd.DataFrame(
        {
            "length": length,
            "angle": angle,
            "metal": metal,
            "stiffness": stiffness * np.exp(random.normal(0, noise, count)),
            "offset": angle * np.sqrt(length) + random.normal(0, 100 * noise, count),
        }
    )


def card_of(rows, outputs=OUTPUTS, inputs=INPUTS, **settings):
    settings = ModelSettings(**{"learners": ("process",), **settings})
    return Card.covering(rows, inputs, outputs, settings=settings)


def fitted(rows, **settings):
    return fit_champion(card_of(rows, **settings), rows)


def errors(surrogate, rows):
    return pd.DataFrame(score(OUTPUTS, rows, surrogate.intervals(rows))).T


@pytest.fixture(scope="module")
def fit():
    return fitted(solved(100), learners=("process", "oblique-process", "trees"))


def test_smooth_outputs_of_either_sign_are_learnt_closely(fit):
    assert (errors(fit.surrogate, solved(300, seed=1)).error < 0.3).all()
    assert "trees" not in fit.surrogate.learners


def test_trees_win_an_output_with_steps():
    rows = solved(150).assign(step=lambda r: 1.0 + (r.length > 50) + 2 * (r.angle > 5))
    assert fitted(rows, outputs=["step"], learners=("process", "trees")).trial.shares["trees"] > 0.7


def test_held_out_rows_take_no_part_in_what_is_scored():
    rows = solved(60).assign(held_out=np.arange(60) < 15)
    spoilt = rows.assign(stiffness=rows.stiffness.mask(rows.held_out, 1e5))
    first, second = fitted(rows), fitted(spoilt)
    pd.testing.assert_frame_equal(first.predicted, second.predicted, check_exact=True)
    assert second.surrogate.card.metrics["stiffness"]["error"] > 90
    assert (first.trial.card.designs, first.surrogate.card.designs) == (45, 60)


def test_without_the_refit_the_scored_model_is_served():
    fit = fitted(solved(60), refit=False)
    pd.testing.assert_frame_equal(fit.surrogate.intervals(fit.scored), fit.predicted)


def test_intervals_cover_about_nine_in_ten_and_widen_outside(fit):
    noisy = fitted(solved(300, noise=0.05)).surrogate
    assert errors(noisy, solved(2000, seed=1, noise=0.05)).coverage.between(0.86, 0.95).all()
    near, far = fit.surrogate.intervals(
        {"length": 50, "angle": [0, 45], "metal": "steel"}
    ).itertuples()
    assert far.offset_high - far.offset_low > 3 * (near.offset_high - near.offset_low)


@pytest.mark.parametrize("count", [60, 130])
def test_intervals_follow_a_smooth_output_that_more_rows_help_greatly(count):
    covered = [
        errors(fitted(solved(count, seed)).surrogate, solved(500, seed=9)).coverage
        for seed in range(4)
    ]
    assert 0.86 < np.mean(covered) < 0.95


def test_a_design_that_breaks_a_studys_constraint_is_out_of_range():
    rows = solved(40)
    rules = {
        "fixed": {"gap": 100.0},
        "derived": {"rest": Parameter(formula="gap - length", low=30)},
        "constraints": ("angle < rest / 2",),
    }
    model = fit_quickly(card_of(rows).model_copy(update=rules), rows)
    predicted = model.intervals({"length": [69, 71, 60], "angle": [0, 0, 21], "metal": "steel"})
    assert predicted.in_range.tolist() == [True, False, False]


def test_in_range_and_finite_answers_far_outside(fit):
    designs = {"length": [50, 81, 0, -5, 1e300], "angle": 0, "metal": "Steel"}
    predicted = fit.surrogate.intervals(designs)
    assert predicted.in_range.tolist() == [True, False, False, False, False]
    assert np.isfinite(predicted[OUTPUTS]).all(axis=None)


def test_a_design_that_breaks_a_tie_between_inputs_is_out_of_range():
    rows = solved(40).assign(angle=lambda r: r.length + r.angle / 30)
    model = fit_quickly(card_of(rows), rows)
    predicted = model.intervals({"length": [50, 30], "angle": [50, 70], "metal": "steel"})
    assert predicted.in_range.tolist() == [True, False]


def test_a_prediction_ignores_the_other_rows(fit):
    designs, predict = solved(300, seed=1), fit.surrogate.intervals
    together = predict(designs).to_numpy(float)
    assert predict(designs[::-1]).to_numpy(float)[::-1] == pytest.approx(together, rel=1e-9)
    assert predict(designs[200:201]).to_numpy(float)[0] == pytest.approx(together[200], rel=1e-9)
    assert fit.surrogate.values(designs.iloc[7].to_dict())["offset"] == pytest.approx(
        together[7, 3]
    )
    assert predict(designs[:0]).empty


def test_the_seed_decides_the_model_and_row_order_does_not():
    rows, designs = solved(40), solved(5, seed=1)
    settings = {"learners": ("network",), "epochs": 3}
    first, again = (fitted(table, **settings).surrogate for table in (rows, rows[::-1]))
    other = fitted(rows, seed=1, **settings).surrogate
    assert first.intervals(designs).equals(again.intervals(designs))
    assert not first.intervals(designs).equals(other.intervals(designs))
    assert first.card.recipe == again.card.recipe != other.card.recipe
    assert recipe(card_of(rows), rows) != recipe(card_of(rows), rows.assign(offset=rows.offset + 1))


def test_a_second_core_gives_the_same_model():
    rows, designs = solved(40), solved(5, seed=1)
    card = card_of(rows).with_settings(learners=("process", "network"), epochs=3)
    with second_core() as aside:
        shared = fit_champion(card, rows, aside=aside)
    alone = fit_champion(card, rows)
    weights = [fit.candidates["network"].parameters.tolist() for fit in (shared, alone)]
    assert weights[0] == weights[1]
    assert shared.surrogate.intervals(designs).equals(alone.surrogate.intervals(designs))


def test_gaps_constants_and_repeats():
    rows = solved(60).assign(width=3.0, flat=-7.5, zero=0.0)
    rows.loc[::3, "stiffness"] = np.nan
    card = card_of(rows, [*OUTPUTS, "flat", "zero"], [*INPUTS, "width"])
    model = fit_champion(card, pd.concat([rows, rows[:20]])).surrogate
    predicted = model.predict(Table(rows[INPUTS]))
    assert model.card.designs == 60
    assert predicted.offset[::3].tolist() == pytest.approx(rows.offset[::3].tolist(), abs=0.05)
    assert predicted[["flat_low", "flat_high", "zero"]].to_numpy() == pytest.approx(
        np.tile([-7.5, -7.5, 0], (60, 1))
    )
    assert predicted.in_range.all()
    assert not model.predict(Table(rows.assign(width=4))).in_range.any()


def test_a_small_table_is_scored_by_cross_validation_and_a_tiny_one_refused():
    card = fitted(solved(12)).surrogate.card
    assert (card.designs, card.held_out) == (12, 0)
    assert card.metrics["stiffness"]["error"] > 1
    with pytest.raises(WindtwinError, match="only 3 different designs"):
        fitted(solved(3))


def test_unknown_categories_and_fixed_values_are_refused(fit):
    with pytest.raises(WindtwinError, match="row 2: unknown metal 'bras'; did you mean 'brass'"):
        fit.surrogate.predict(Table(solved(2).assign(metal=["steel", "bras"])))
    rows = solved(10)
    model = fit_quickly(card_of(rows).model_copy(update={"fixed": {"load": 5.0}}), rows)
    with pytest.raises(WindtwinError, match=r"only knows load = 5\.0"):
        model.predict(Table(rows.assign(load=6)))


def test_a_stored_model_answers_alike_and_a_damaged_one_says_so(fit, tmp_path):
    fit.save(tmp_path)
    designs = solved(9, seed=1)
    assert Fit.load(tmp_path).surrogate.intervals(designs).equals(fit.surrogate.intervals(designs))
    (tmp_path / "weights.npz").write_bytes((tmp_path / "weights.npz").read_bytes()[:500])
    with pytest.raises(WindtwinError, match="damaged"):
        Surrogate.load(tmp_path)


def test_the_better_model_is_champion(fit):
    rows = solved(100)
    shuffled = rows.assign(stiffness=rows.stiffness.to_numpy()[::-1])
    for worse in (fitted(rows[:30]), fitted(rows[:10]), fitted(shuffled)):
        assert not challenge(worse, fit).wins
        assert challenge(fit, worse).wins
    assert challenge(fit, fit).wins
    assert challenge(fitted(rows[:10], outputs=["offset"]), fit).wins  # another question


def test_a_corrected_table_replaces_the_champion():
    rows = solved(60).assign(held_out=np.arange(60) < 15)
    corrected = rows.assign(stiffness=1.25 * rows.stiffness, offset=1.25 * rows.offset)
    assert challenge(fitted(corrected), fitted(rows)).wins
    assert challenge(fitted(rows), fitted(corrected)).wins


def test_rows_that_the_champion_trained_on_do_not_count(fit):
    seen = split(card_of(solved(100)), solved(100))[0]
    rival = fitted(seen.assign(held_out=np.arange(len(seen)) < 10))
    assert f"on {len(fit.scored)} rows that neither" in challenge(rival, fit).reason


def test_a_few_expensive_rows_correct_many_cheap_ones(tmp_path):
    cheap = solved(120).assign(
        stiffness=lambda r: r.stiffness * (1.1 + r.length / 500), offset=lambda r: r.offset + 20
    )
    expensive, fresh = solved(14, seed=1), solved(300, seed=2)
    fit_corrected(card_of(cheap), expensive, cheap).save(tmp_path)
    model = Surrogate.load(tmp_path)
    alone = [errors(fit_quickly(card_of(rows), rows), fresh).error for rows in (cheap, expensive)]
    corrected = errors(model, fresh).error
    assert corrected.mean() < min(error.mean() for error in alone) / 4


def test_a_corrections_leave_one_out_estimate_matches_its_error_on_fresh_rows():
    """Fourteen rows give a noisy estimate, so several tables are averaged."""
    cheap = solved(120).assign(stiffness=lambda r: r.stiffness * (1.1 + r.length / 500))
    card, fresh, ratios = card_of(cheap, outputs=["stiffness"]), solved(300, seed=20), []
    for seed in range(1, 7):
        model = fit_corrected(card, solved(14, seed), cheap).surrogate
        found = score(card.outputs, fresh, model.intervals(fresh))
        ratios.append(model.card.metrics["stiffness"]["error"] / found["stiffness"]["error"])
    assert 0.5 < np.exp(np.log(ratios).mean()) < 2


def test_the_most_useful_designs_teach_more_than_random_ones():
    fresh, candidates, gains = solved(300, seed=20), solved(400, seed=21), []
    card = card_of(fresh)
    for seed in range(4):
        rows = solved(25, seed)
        picks = most_useful(fit_quickly(card, rows), candidates, 10)
        chosen, random = (
            errors(fit_quickly(card, pd.concat([rows, more])), fresh).error.mean()
            for more in (picks, candidates.sample(10, random_state=seed))
        )
        gains.append(random / chosen)
    assert np.exp(np.log(gains).mean()) > 1.5


def test_the_most_useful_designs_fill_a_hole_and_are_new():
    rows, candidates = solved(60).query("angle < 0"), solved(400, seed=1)
    model = fit_quickly(card_of(solved(60)), rows)
    picks = most_useful(model, pd.concat([rows, candidates, candidates]), 4)
    assert (picks.angle > 0).all()
    assert picks.length.nunique() == 4
    assert picks.metal.nunique() == 2
    assert most_useful(model, rows, 6).empty
