"""A Mechanical server for the real client. It runs the scripts it is sent in a `World`."""

import ast
import threading

import grpc
from ansys.api.mechanical.v0 import mechanical_pb2, mechanical_pb2_grpc


class MechanicalService(mechanical_pb2_grpc.MechanicalServiceServicer):
    def __init__(self, world):
        self.world, self.scripts, self.shut_down = world, [], threading.Event()

    def register(self, server):
        mechanical_pb2_grpc.add_MechanicalServiceServicer_to_server(self, server)

    def RunPythonScript(self, request, context):
        try:
            result = self._run(request.script_code)
        except Exception as error:
            context.abort(grpc.StatusCode.UNKNOWN, repr(error))
        yield mechanical_pb2.RunScriptResponse(log_info="__done__", script_result=result)

    def Shutdown(self, request, context):
        self.shut_down.set()
        return mechanical_pb2.ShutdownResponse()

    def _run(self, script):
        if "VersionInfo.VersionString" in script or script.endswith("ProductVersion"):
            return str(self.world.release)
        if script.endswith("ProductInfoAsString"):
            product = "" if self.world.faults.get("all") == "licence" else "Ansys Mechanical Pro"
            return f"Ansys Mechanical [{product}]\nProduct Version:{self.world.release}"
        self.scripts.append(script)
        *statements, last = ast.parse(script).body
        names = self.world.predefined()
        exec(compile(ast.Module(statements, []), "<script>", "exec"), names)
        return eval(compile(ast.Expression(last.value), "<script>", "eval"), names)
