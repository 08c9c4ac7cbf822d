"""Runs Prefect's server on loopback until the process that asked for it is gone."""

import socket
import sys
from pathlib import Path

from windtwin.common.files import atomic
from windtwin.common.processes import exit_with

SERVER_SETTINGS = {
    # With Prefect's defaults the recorder falls behind, and task runs are lost.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "200",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "0.3",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
}


def main(parent: int, port_file: Path) -> None:
    exit_with(parent)
    listener = socket.create_server(("127.0.0.1", 0))
    with atomic(port_file) as scratch:
        scratch.write_text(str(listener.getsockname()[1]))

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="on")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
