"""Serving a stand-in on loopback, in a test's own process or as an installed "executable"."""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

EXECUTABLES = {
    "mechanical": "aisol/.workbench",
    "geometry": "GeometryService/Presentation.ApiServerCoreService",
}


def serve(service, port=0, certificates=None):
    server, address = grpc.server(ThreadPoolExecutor(4)), f"127.0.0.1:{port}"
    service.register(server)
    if certificates:
        key, chain, authority = (
            Path(certificates, name).read_bytes() for name in ("server.key", "server.crt", "ca.crt")
        )
        secure = grpc.ssl_server_credentials([(key, chain)], authority, require_client_auth=True)
        service.port = server.add_secure_port(address, secure)
    else:
        service.port = server.add_insecure_port(address)
    server.start()
    return server


def install(root):
    """Executables where the real launchers look for them. Each has `root` in its command line."""
    for name, place in EXECUTABLES.items():
        (file := root / place).parent.mkdir(parents=True)
        file.write_text(
            f"#!{sys.executable}\nimport sys\n"
            f"sys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
            f"from standins.serve import launched\nlaunched({name!r})\n"
        )
        file.chmod(0o755)


def launched(name):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for option in ("-grpc", "--transport-mode", "--certs-dir"):
        parser.add_argument(option)
    parser.add_argument("--grpc-host", choices=["127.0.0.1", "localhost"])
    given, _ = parser.parse_known_args()
    certificates = given.certs_dir if given.transport_mode == "mtls" else None
    if name == "geometry":
        from standins.geometry import GeometryService

        serve(GeometryService(), os.environ["API_PORT"], certificates).wait_for_termination()
    else:
        from standins.mechanical import MechanicalService
        from standins.world import World

        faults = json.loads(os.environ.get("STANDIN_FAULTS", "{}"))
        service = MechanicalService(World(tempfile.mkdtemp(), faults=faults))
        server = serve(service, given.grpc, certificates)
        service.shut_down.wait()
        server.stop(1).wait()
