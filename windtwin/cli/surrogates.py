"""train, predict and compare."""

from pathlib import Path
from typing import Annotated, Any

import typer

from windtwin.api import surrogates
from windtwin.cli.app import (
    Backend,
    Count,
    Json,
    Out,
    StudyArgument,
    WorkspaceOption,
    aligned,
    app,
    show,
)


def _option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


@app.command()
def train(
    table: Annotated[Path, typer.Argument(help="Designs and their results, one to a row.")],
    outputs: Annotated[str, _option("The columns to predict.", "A,B")],
    name: Annotated[str, _option("The model's name.")],
    inputs: Annotated[str, _option("The columns to predict from. Default: the rest.", "C,D")] = "",
    cheap: Annotated[Path | None, _option("Many cheaper results, which TABLE corrects.")] = None,
    learners: Annotated[str, _option("The candidates. Default: all.", "A,B")] = "",
    preset: Annotated[str | None, _option("generator-paper (default) or gearbox-paper.")] = None,
    architecture: Annotated[str | None, _option("The network's. Default: the preset's.")] = None,
    weighting: Annotated[str | None, _option("The network's. Default: the preset's.")] = None,
    epochs: Annotated[int | None, _option("The network's. Default: 400.")] = None,
    seed: Annotated[int | None, _option("Default: 0.")] = None,
    refit: Annotated[bool, _option("Learn the held-out rows too, once scored (default).")] = True,
    promote: Annotated[
        bool, typer.Option("--promote", help="Make it the champion without a contest.")
    ] = False,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Train and register a surrogate on your own table of results."""
    done = surrogates.train(
        table,
        outputs,
        name,
        inputs=inputs,
        cheap=cheap,
        learners=learners,
        preset=preset,
        architecture=architecture,
        weighting=weighting,
        epochs=epochs,
        seed=seed,
        refit=refit,
        promote=promote,
        workspace=workspace,
    )
    rank = "the champion" if done["champion"] else "not the champion (--promote makes it so)"
    summary = {
        "Inputs": ", ".join(done["inputs"]),
        "Model": f"{done['model']}, version {done['model_version']}",
        "Rank": f"{rank}: {done['reason']}",
        "Report": done["report"],
        "MLflow run": done["mlflow_run"],
    }
    heading = f"On {n} held-out designs:" if (n := done["held_out"]) else "By cross-validation:"
    scores = aligned({f"  {key}": _scores(values) for key, values in done["metrics"].items()})
    show(done, as_json, [*done["notes"], *aligned(summary), heading, *scores])


@app.command()
def predict(
    name: Annotated[str, typer.Argument(help="The model: a study's name, or one given to train.")],
    table: Annotated[Path, typer.Argument(help="Designs, one to a row.")],
    out: Out,
    version: Annotated[int | None, _option("Default: the champion.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a model's predictions, with 90% intervals, to a table of designs."""
    rows = surrogates.predict(name, table, version=version, out=out, workspace=workspace)
    outside = int((~rows.in_range).sum())
    result = {"out": out, "rows": len(rows), "out_of_range": outside, "mock": "mock" in rows}
    show(
        result,
        as_json,
        [f"Wrote {len(rows)} predictions to {out}; {outside} lie outside the training range"],
    )


@app.command()
def compare(
    study: StudyArgument,
    seeds: Annotated[int, typer.Option(help="How many times each network is trained.")] = 5,
    count: Count = None,
    backend: Backend = None,
    preset: Annotated[str | None, _option("Whose line-up. Default: the study's.")] = None,
    epochs: Annotated[int | None, _option("Default: the study's.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Rerun a paper's comparison of networks and loss weightings on a study's dataset."""
    done = surrogates.compare(
        study,
        seeds=seeds,
        count=count,
        backend=backend,
        preset=preset,
        epochs=epochs,
        workspace=workspace,
    )
    summary = {
        name: _scores({measure: by_output["overall"]["mean"] for measure, by_output in s.items()})
        for name, s in done["results"].items()
    }
    where = {"Report": done["report"], "MLflow run": done["mlflow_run"]}
    show(done, as_json, aligned(summary | where))


def _scores(scores: dict[str, float | None]) -> str:
    forms = {"error": "mean error {:.3g}%", "r2": "R² {:.4f}", "coverage": "{:.0%} in the interval"}
    return ", ".join(forms[key].format(scores[key]) for key in forms if scores.get(key) is not None)
