"""`windtwin serve`: both servers and the deployments, until it is stopped."""

import os
import signal
import threading
from contextlib import ExitStack, chdir, suppress
from contextvars import copy_context

from windtwin.common.addresses import MLFLOW_API, PREFECT_API, SERVICE_PID, announced
from windtwin.common.console import console
from windtwin.common.processes import kill_descendants
from windtwin.common.workspace import Workspace
from windtwin.flows.launch import connected, prepare_client
from windtwin.flows.servers import mlflow_server, prefect_server, require_free

RUNS_AT_ONCE = 4
SWEEP_SECONDS = 5


def serve(workspace: Workspace, prefect_port: int, mlflow_port: int) -> None:
    """A server that the environment names is used instead of starting one."""
    prepare_client(workspace)
    os.environ.setdefault("PREFECT_RUNNER_POLL_FREQUENCY", "2")
    from windtwin.flows.deployments import deploy, read_schedules

    schedules = read_schedules(workspace)
    own = {
        PREFECT_API: f"http://127.0.0.1:{prefect_port}/api",
        MLFLOW_API: f"http://127.0.0.1:{mlflow_port}",
    }
    addresses = {variable: os.environ.get(variable) or url for variable, url in own.items()}
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(announced(workspace, addresses))
        stack.enter_context(chdir(workspace.root))  # files named in a form lie relative to it
        stack.callback(kill_descendants)
        starting = []
        for variable, server, port, option in (
            (PREFECT_API, prefect_server, prefect_port, "--prefect-port"),
            (MLFLOW_API, mlflow_server, mlflow_port, "--mlflow-port"),
        ):
            if not os.environ.get(variable):
                require_free(port, option)
                starting.append(stack.enter_context(server(workspace, port)))
        for wait in starting:
            wait()
        stack.enter_context(connected(lambda: addresses[PREFECT_API]))
        os.environ.update(
            {SERVICE_PID: str(os.getpid()), "WINDTWIN_WORKSPACE": str(workspace.root)}
        )
        deployments = deploy(schedules)
        print(
            "Prefect ",
            os.environ.get("PREFECT_UI_URL", addresses[PREFECT_API].removesuffix("/api")),
        )
        print(
            f"MLflow   {os.environ.get('WINDTWIN_MLFLOW_UI_URL', addresses[MLFLOW_API])}",
            flush=True,
        )
        console.print(f"Schedules: {', '.join(schedules) or 'none'}. Ctrl-C stops.")
        _run(workspace, deployments)


def _run(workspace: Workspace, deployments: list) -> None:
    import prefect

    from windtwin.tasks.leftovers import end_leftovers

    stopped = threading.Event()

    def sweep() -> None:
        while not stopped.wait(SWEEP_SECONDS):
            try:
                end_leftovers(workspace)
            except Exception as error:  # a server may be away for a while; the sweep must go on
                console.print(f"Could not close the runs of killed processes yet: {error}")

    threading.Thread(target=copy_context().run, args=[sweep], daemon=True).start()
    try:
        prefect.serve(
            *deployments, pause_on_shutdown=False, print_starting_message=False, limit=RUNS_AT_ONCE
        )
    finally:
        stopped.set()
