import numpy as np
import pandas as pd
import pytest
from pyDOE3 import lhs
from scipy.spatial.distance import pdist

import windtwin
from windtwin import WindtwinError
from windtwin.data.parquet import read_parquet, write_by_hash
from windtwin.data.sampling import Sampling, optimal_latin_hypercube
from windtwin.data.space import DesignSpace, Parameter
from windtwin.data.store import SolveStore, is_held_out, sample

SPACE = DesignSpace({name: Parameter(low=0, high=1) for name in "abc"})


@pytest.mark.parametrize(("count", "dimensions"), [(1, 3), (2, 1), (7, 2), (40, 5)])
def test_every_stratum_holds_one_point(count, dimensions):
    points = optimal_latin_hypercube(count, dimensions, seed=count)
    assert (np.arange(count) == np.sort((points * count).astype(int), axis=0).T).all()


def test_swaps_spread_points_far_beyond_the_best_random_start():
    plain = max(pdist(lhs(6, samples=200, seed=seed)).min() for seed in range(50))
    assert pdist(optimal_latin_hypercube(200, 6, seed=0)).min() > max(0.44, 1.8 * plain)


def test_the_seed_decides():
    first, again, other = (optimal_latin_hypercube(20, 3, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_a_raised_count_keeps_the_old_points_and_fills_their_gaps(tmp_path):
    first, more, fewer = (sample(SPACE, Sampling(count=n), tmp_path) for n in (30, 45, 10))
    assert (more[:30] == first).all()
    assert pdist(more).min() > 0.7 * pdist(optimal_latin_hypercube(45, 3, 0)).min()
    assert {tuple(row) for row in fewer} < {tuple(row) for row in more}
    assert pdist(fewer).min() > 1.5 * pdist(more).min()


def test_constraints_hold_and_the_spread_stays():
    space = DesignSpace(SPACE.parameters, ("a + b + c <= 1",))
    points = sample(space, Sampling(count=60))
    assert (points.sum(axis=1) <= 1).all()
    # The same number of points in a cube of the simplex's volume.
    assert pdist(points).min() > 0.85 * pdist(optimal_latin_hypercube(60, 3, 0)).min() / 6 ** (
        1 / 3
    )
    with pytest.raises(WindtwinError, match="leave almost nothing"):
        sample(DesignSpace(SPACE.parameters, ("a + b + c <= 0.001",)), Sampling(count=5))


def test_the_gearbox_cover_sheet_is_derived_and_kept_in_range():
    designs = windtwin.sample("gearbox-mount", 80)
    stack = (
        2 * designs.cover_sheet + designs.inner_rubber + designs.middle_sheet + designs.outer_rubber
    )
    assert stack.to_numpy() == pytest.approx(51)
    assert designs.cover_sheet.between(2, 4.5).all()


def test_choices_share_the_sample_evenly(edited_example):
    study = edited_example(
        ('compound = "shore-50" ', 'compound = { choices = ["shore-50", "shore-60", "shore-65"] } ')
    )
    assert windtwin.sample(study, 30).compound.value_counts().tolist() == [10, 10, 10]


def test_an_earlier_count_gives_its_own_sample_again(tmp_path):
    first, more, again, fewer = (sample(SPACE, Sampling(count=n), tmp_path) for n in (9, 20, 9, 12))
    assert first.tolist() == again.tolist() == more[:9].tolist()
    assert {*map(tuple, fewer)} < {*map(tuple, more)}


def test_a_design_is_held_out_whatever_table_it_is_in():
    designs = pd.DataFrame(np.random.default_rng(0).random((2000, 3)), columns=list("abc"))
    held_out = is_held_out(designs)
    assert held_out.mean() == pytest.approx(0.25, abs=0.03)
    assert (is_held_out(designs.iloc[::-7, ::-1]) == held_out[::-7]).all()


def test_a_damaged_file_costs_only_its_own_solves(tmp_path):
    SolveStore(tmp_path).save({"lost": {"x": 1.0}})
    [file] = (tmp_path / "solves").iterdir()
    SolveStore(tmp_path).save({"kept": {"x": 2.0}})
    file.write_bytes(file.read_bytes()[:-20])
    assert SolveStore(tmp_path).rows == {"kept": {"x": 2.0}}


def test_many_small_files_are_merged_without_loss(tmp_path):
    store = SolveStore(tmp_path)
    for n in range(70):
        store.save({f"key {n}": {"x": float(n)}})
    assert SolveStore(tmp_path).rows == SolveStore(tmp_path).rows == store.rows
    assert len(list((tmp_path / "solves").iterdir())) == 1


def test_a_file_from_a_newer_version_is_refused(tmp_path):
    path = write_by_hash(pd.DataFrame({"x": [1]}), tmp_path, {"format_version": 99})
    with pytest.raises(WindtwinError, match="newer windtwin"):
        read_parquet(path)
