"""Reruns a paper's comparison of networks and loss weightings on a study's dataset."""

from typing import Any

from prefect import flow

from windtwin.flows.choices import BackendName
from windtwin.flows.gathering import gather
from windtwin.models.comparison import check_seeds
from windtwin.study import load_study
from windtwin.tasks.comparison import compare_lineup, report_comparison
from windtwin.tasks.study_job import open_study_job


@flow(name="compare-networks")
def compare_networks(
    study: str = "generator-mount",
    seeds: int = 5,
    count: int | None = None,
    backend: BackendName | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Train every network and weighting that a paper compares. Nothing is registered.

    Args:
        study: A study file, or a shipped example. Its stored solves are reused.
        seeds: How many times each network is trained.
        count: How many designs. The study's own number if left out.
        backend: The solver. The study's own if left out.
        preset: Whose line-up: generator-paper or gearbox-paper. The study's own if left out.
        epochs: Of each network. The study's own number if left out.
        workspace: The folder that holds data and mlruns.
    """
    check_seeds(seeds)
    changes = {"sampling.count": count, "solver.backend": backend}
    plan = load_study(study, changes | {"model.preset": preset, "model.epochs": epochs})
    plan.require_sampled()
    with open_study_job(workspace, "compare", plan) as (job, batch):
        gathered = gather(job, plan, batch)
        card, dataset = gathered.card, gathered.cheap or gathered.dataset
        outcomes = compare_lineup(job, card, dataset.usable, seeds)
        caveats = plan.caveats + gathered.evidence.caveats
        report = report_comparison(job, card, outcomes, len(dataset.usable), caveats)
        return {
            "study": plan.name,
            "mock": plan.is_mock,
            "preset": plan.model.preset,
            "seeds": seeds,
            "results": {name: outcome.summary(card.outputs) for name, outcome in outcomes.items()},
            "dataset": str(dataset.path),
            "report": str(report),
            "mlflow_run": job.run.id,
        }
