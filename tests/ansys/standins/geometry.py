"""A geometry service for the real client. Its "PMDB" is JSON: what was revolved and selected."""

import json
from importlib import import_module

import grpc
import numpy as np
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_health.v1 import health, health_pb2_grpc

from standins.solids import closed_loop, faces_of, turned

for module in ("admin", "designs"):
    import_module(f"ansys.api.dbu.v0.{module}_pb2")
for module in ("bodies", "components", "edges", "faces", "namedselections"):
    import_module(f"ansys.api.geometry.v0.{module}_pb2")


def in_mm(point):
    return 1000 * np.array([point.x, point.y, point.z])


def along_arc(arc):
    """The protocol's arc turns anticlockwise about its axis."""
    centre = in_mm(arc.center)
    start, end = in_mm(arc.start) - centre, in_mm(arc.end) - centre
    across = np.cross(in_mm(arc.axis) / 1000, start)
    angles = np.linspace(0, np.arctan2(end @ across, end @ start) % (2 * np.pi), 33)[:, None]
    return centre + np.cos(angles) * start + np.sin(angles) * across


class GeometryService(grpc.GenericRpcHandler):
    def __init__(self):
        self.calls, self.designs, self.refuse = [], [], None

    def register(self, server):
        health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
        server.add_generic_rpc_handlers([self])

    def service(self, details):
        service, method = details.method[1:].split("/")
        name = f"{service.rpartition('.')[2]}_{method}"
        self.calls.append(name)
        if ".v0." not in service or not hasattr(self, name):
            return None
        described = descriptor_pool.Default().FindMethodByName(f"{service}.{method}")
        asked, told = map(
            message_factory.GetMessageClass, (described.input_type, described.output_type)
        )

        def answer(request, context):
            if name == self.refuse:
                context.abort(grpc.StatusCode.UNKNOWN, "the kernel refused")
            reply = getattr(self, name)(request) or {}
            if "data" in reply:
                return told(**reply)
            return json_format.ParseDict(reply, told())

        return grpc.unary_unary_rpc_method_handler(answer, asked.FromString, told.SerializeToString)

    @property
    def bodies(self):
        return self.designs[-1]["bodies"]

    def Admin_Health(self, request):
        return {"message": "I am healthy!"}

    def Admin_GetBackend(self, request):
        return {"type": 3, "version": {"major_release": 25, "minor_release": 2}}

    def Designs_New(self, request):
        self.designs.append({"bodies": {}, "selections": {}, "shared": False})
        return {"id": "design", "main_part": {"id": "part"}}

    def Designs_Close(self, request):
        pass

    def Designs_DownloadExportFile(self, request):
        return {"data": json.dumps(self.designs[-1]).encode()}

    def Components_Create(self, request):
        return {"component": {"id": "component", "name": request.name}}

    def Components_SetSharedTopology(self, request):
        self.designs[-1]["shared"] = request.share_type == 1

    def Bodies_CreateSweepingProfile(self, request):
        [path] = request.path
        assert np.allclose(in_mm(path.curve.axis), [0, 0, 1000])
        assert not in_mm(path.curve.origin).any()
        lines = [np.array([in_mm(g.start), in_mm(g.end)]) for g in request.geometries.lines]
        curves = closed_loop(lines + [along_arc(arc) for arc in request.geometries.arcs])
        self.bodies[request.name] = {
            "curves": [curve.tolist() for curve in curves],
            "angle": path.interval_end - path.interval_start,
        }
        return {"id": request.name, "master_id": request.name, "name": request.name}

    def Bodies_GetFaces(self, request):
        return {"faces": [{"id": face} for face in faces_of(self.bodies, request.id)]}

    def Faces_GetEdges(self, request):
        """An edge's id is its body and two corners, each a number and whether it has turned."""
        body, which = request.id.split("/")
        count = len(self.bodies[body]["curves"])
        if which in ("start", "end"):
            end = int(which == "end")
            edges = [(n, end, (n + 1) % count, end) for n in range(count)]
        else:
            one, other = int(which), (int(which) + 1) % count
            edges = [(one, 0, other, 0), (one, 1, other, 1), (one, 0, one, 1), (other, 0, other, 1)]
        return {"edges": [{"id": json.dumps([body, *edge])} for edge in edges]}

    def Edges_GetStartAndEndPoints(self, request):
        name, *corners = json.loads(request.id)
        body = self.bodies[name]
        start, end = (
            dict(zip("xyz", turned(body["curves"][n][0], body["angle"] * far) / 1000, strict=True))
            for n, far in (corners[:2], corners[2:])
        )
        return {"start": start, "end": end}

    def Edges_GetCurve(self, request):
        return {"direction": {"x": 1}}

    def Edges_GetLength(self, request):
        return {"length": 1}

    def Edges_GetInterval(self, request):
        return {"end": 1}

    def NamedSelections_Create(self, request):
        self.designs[-1]["selections"][request.name] = list(request.members)
        return {"id": request.name, "name": request.name}
