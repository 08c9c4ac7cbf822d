"""Prefect's server on loopback. It writes its port to a file, so port 0 can pick a free one."""

import socket
import sys
from pathlib import Path

from windtwin.common.files import atomic


def main(port: int, port_file: Path, with_ui: bool) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    with atomic(port_file) as scratch:
        scratch.write_text(str(listener.getsockname()[1]))

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not with_ui, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="on")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), with_ui=sys.argv[1] != "0")
