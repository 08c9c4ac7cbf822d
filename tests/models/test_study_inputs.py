"""A study's model answers only for the part that the study solved."""

import pandas as pd
import pytest

import windtwin
from windtwin import WindtwinError
from windtwin.data.tables import Table
from windtwin.models.inputs import read_inputs
from windtwin.study import load_study
from windtwin.study.earlier_results import earlier_results, with_other_outputs
from windtwin.tasks.training import card_for

OTHER_PARTS = [
    ("generator-mount", {"rubber_layers": 3}, "rubber_layers"),
    ("generator-mount", {"modulus_scale": 1.2}, "modulus_scale"),
    ("gearbox-mount", {"length": 150}, "length"),
    ("gearbox-mount", {"cover_sheet": 9}, "cover_sheet"),
]


def results(study, **changes):
    """Four designs with every parameter spelt out, and made-up outputs."""
    designs = windtwin.sample(study, 4).round(3).assign(**load_study(study).vocabulary.held)
    return designs.assign(**dict.fromkeys(load_study(study).targets, 1.0), **changes)


def started_from(rows, study, folder):
    rows.to_csv(file := folder / "earlier.csv", index=False)
    return earlier_results(load_study(study, {"sampling.start_from": str(file)}))


@pytest.mark.parametrize("study", ["generator-mount", "gearbox-mount"])
def test_the_studys_own_values_may_be_spelt_out(study, tmp_path):
    card = card_for(load_study(study))
    assert list(read_inputs(card, Table(results(study)))) == list(card.inputs)
    assert len(started_from(results(study), study, tmp_path)) == 4


@pytest.mark.parametrize(("study", "changes", "name"), OTHER_PARTS)
def test_another_part_is_neither_predicted_nor_learnt(study, changes, name, tmp_path):
    rows = results(study, **changes)
    with pytest.raises(WindtwinError, match=f"only knows {name} = "):
        read_inputs(card_for(load_study(study)), Table(rows))
    with pytest.raises(WindtwinError, match=f"{name} .*, but the study (fixes|derives)"):
        started_from(rows, study, tmp_path)


def test_a_parameter_left_out_or_misspelt_is_not_ignored(edited_example):
    designs = windtwin.sample("generator-mount", 4)
    with pytest.raises(WindtwinError, match="did you mean 'rubber_layers'"):
        read_inputs(card_for(load_study("generator-mount")), Table(designs.assign(rubber_layer=3)))
    study = load_study(edited_example(("\nouter_rubber =", "\n# outer_rubber =")))
    with pytest.raises(WindtwinError, match="leaves outer_rubber out"):
        read_inputs(card_for(study), Table(designs))


def test_a_physical_test_cannot_contradict_a_formula(edited_example):
    test = '[[tests]]\noutput = "mass"\nvalue = 900\ndesign = { cover_sheet = 4.4 }'
    with pytest.raises(WindtwinError, match=r"tests.3.design: cover_sheet is 4.4, but"):
        load_study(edited_example(example="gearbox-mount", append=test))


def test_a_number_between_choices_is_out_of_range(edited_example):
    layers = ("[parameters]", "[parameters]\nrubber_layers = { choices = [2, 3] }")
    card = card_for(load_study(edited_example(layers)))
    assert card.allows(pd.DataFrame({"rubber_layers": [2, 2.5]})).tolist() == [True, False]


@pytest.mark.parametrize(
    ("column", "value", "meant"),
    [
        ("Set back [mm]", 8, "setback"),
        ("Compound ID", "shore-60", "compound"),
        ("Hardness", [50, 60] * 2, "compound"),
    ],
)
def test_a_parameter_under_another_name_is_refused_everywhere(column, value, meant, tmp_path):
    study = "generator-mount"
    rows = results(study, **{column: value}).drop(columns=meant)
    for use in (
        lambda: windtwin.solve(study, rows),
        lambda: read_inputs(card_for(load_study(study)), Table(rows)),
        lambda: started_from(rows, study, tmp_path),
    ):
        with pytest.raises(WindtwinError, match=f"did you mean '{meant}'"):
            use()


def test_a_column_that_only_describes_the_rubber_passes(tmp_path):
    rows = results("generator-mount", Material="NR", Grade="shore-50").drop(columns="compound")
    assert len(started_from(rows, "generator-mount", tmp_path)) == 4


def test_stray_columns_may_hold_anything():
    rows = results("generator-mount").drop(columns="compound")
    stray = pd.DataFrame([[["a"], "b"]] * 4, columns=["note", "note"])
    card = card_for(load_study("generator-mount"))
    assert list(read_inputs(card, Table(rows.join(stray)))) == list(card.inputs)


def test_a_ratio_may_show_a_percent_sign_but_not_be_headed_so():
    solved = windtwin.solve("generator-mount", [{"modulus_scale": "110%"}], backend="mock")
    assert solved.modulus_scale[0] == 1.1
    with pytest.raises(WindtwinError, match="is in percent"):
        windtwin.solve("generator-mount", [{"modulus_scale (%)": "110%"}])


def test_a_workbench_export_is_checked_and_solved_by_its_labels(tmp_path):
    def export(rows):
        rows = rows.rename(columns={"vertical_stiffness": "vertical_stiffness [kN mm^-1]"})
        ids = [f"P{n}" for n in range(1, rows.shape[1] + 1)]
        labels = ",".join(f"{key} - {name}" for key, name in zip(ids, rows, strict=True))
        (file := tmp_path / "points.csv").write_text(
            f"#,{labels}\n{rows.to_csv(header=ids, index_label='Name')}"
        )
        return load_study("generator-mount", {"sampling.start_from": str(file)})

    rows = results("generator-mount")
    assert len(earlier_results(export(rows))) == 4
    solved = windtwin.solve("generator-mount", tmp_path / "points.csv", backend="mock")
    assert solved.length.equals(rows.length)
    with pytest.raises(WindtwinError, match=r"modulus_scale = 1\.5, but the study fixes"):
        earlier_results(export(rows.assign(modulus_scale=1.5)))


def test_a_compound_may_be_named_by_a_number(edited_example, tmp_path):
    study = edited_example(
        ('compound = "shore-50"', 'compound = "55"'),
        append="[compounds.55]\nshore_a = 55\ndensity = 1100\n",
    )
    assert set(started_from(results(study), study, tmp_path).compound) == {"55"}


def test_a_search_for_an_output_that_the_table_lacks_starts_afresh(tmp_path):
    results("generator-mount", deflection=3.0).to_csv(file := tmp_path / "r.csv", index=False)
    study = load_study("generator-mount", {"sampling.start_from": str(file)})
    assert len(earlier_results(with_other_outputs(study, ["deflection"]))) == 4
    assert earlier_results(with_other_outputs(study, ["mass"])).empty
