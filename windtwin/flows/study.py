"""The main job: from a study file to a trained, tracked surrogate."""

from typing import Annotated, Any

from prefect import flow
from pydantic import Field

from windtwin.data.sampling import MAX_DESIGNS
from windtwin.fem.gates import GateName
from windtwin.flows.choices import BackendName
from windtwin.flows.gathering import gather
from windtwin.study import load_study
from windtwin.tasks.study_job import open_study_job
from windtwin.tasks.study_report import report_study


@flow(name="run-study")
def run_study(
    study: str = "generator-mount",
    count: Annotated[int, Field(ge=1, le=MAX_DESIGNS)] | None = None,
    backend: BackendName | None = None,
    waive: list[GateName] | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Check, sample and solve a study, then train and register its surrogate.

    Args:
        study: A study file in the workspace, or generator-mount or gearbox-mount.
        count: How many designs. The study's own number if left out.
        backend: The solver. The study's own if left out.
        waive: Gates whose failure shall not stop the run.
        workspace: The folder that holds data and mlruns.
    """
    plan = load_study(
        study, {"sampling.count": count, "solver.backend": backend, "gates.waive": waive}
    )
    plan.require_sampled()
    with open_study_job(workspace, "run", plan) as (job, batch):
        gathered = gather(job, plan, batch)
        trained = gathered.train(job)
        shown = gathered.cheap or gathered.dataset
        report = report_study(job, plan.finest, gathered.evidence, shown, trained, batch)
        return {
            "study": plan.name,
            "backend": plan.finest.backend,
            "mock": plan.is_mock,
            **gathered.counts,
            "gates": gathered.evidence.verdicts,
            "dataset": str(gathered.dataset.path),
            "report": str(report),
            "model": job.name,
            "model_version": trained.version,
            "champion": trained.is_champion,
            "metrics": trained.card.metrics,
            "error": gathered.error,
            "target_error": plan.sampling.target_error,
            "mlflow_run": job.run.id,
        }
