"""The main job: from a study file to a trained, tracked surrogate."""

from typing import Any

from prefect import flow

from windtwin.data.store import SolveStore
from windtwin.fem.batch import Batch
from windtwin.fem.gates import GateName
from windtwin.study import load_study
from windtwin.tasks.dataset import sample_designs, solve_designs, store_dataset
from windtwin.tasks.gates import pass_gates
from windtwin.tasks.job import open_job
from windtwin.tasks.study_report import report_study
from windtwin.tasks.training import card_for, train_surrogate


@flow(name="run-study")
def run_study(
    study: str = "generator-mount",
    count: int | None = None,
    backend: str | None = None,
    waive: list[GateName] | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Check, sample and solve a study, then train and register its surrogate.

    Args:
        study: A study file, or a shipped example.
        count: How many designs. The study's own number if left out.
        backend: The solver. The study's own if left out.
        waive: Gates whose failure shall not stop the run.
        workspace: The folder that holds data and mlruns.
    """
    plan = load_study(
        study, {"sampling.count": count, "solver.backend": backend, "gates.waive": waive}
    )
    with open_job(workspace, "run", plan.label, plan.is_mock) as job:
        job.run.params(plan.specification | plan.model_dump(include={"solver", "model"}))
        batch = Batch(SolveStore(job.folder))
        evidence = pass_gates(job, plan, batch)
        solved, counts = solve_designs(job, plan, sample_designs(job, plan), batch)
        dataset = store_dataset(job, plan, solved, evidence)
        usable = dataset.frame[dataset.frame.status == "ok"]
        trained = train_surrogate(job, card_for(plan, dataset), usable)
        report = report_study(job, plan, evidence, dataset, trained, batch)
        return {
            "study": plan.name,
            "backend": plan.backend,
            "mock": plan.is_mock,
            **counts,
            "gates": evidence.verdicts,
            "dataset": str(dataset.path),
            "report": str(report),
            "model": job.name,
            "model_version": trained.version,
            "champion": trained.is_champion,
            "metrics": trained.card.metrics,
            "mlflow_run": job.run.id,
        }
