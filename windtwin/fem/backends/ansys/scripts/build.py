"""Runs inside Mechanical: from a geometry file to a meshed model. Lengths are in mm."""

import base64
import os

OURS = "Made by windtwin"
MANUAL_SOURCE_AND_TARGET = 2


def clear(request):
    """Start an empty project, unless that would throw away a model of the user's."""
    tree = ExtAPI.DataModel
    if len(tree.GetObjectsByType(DataModelObjectCategory.Body)) and not len(
        tree.GetObjectsByName(OURS)
    ):
        raise Refused("the running Mechanical has a model open; save it and start a new project")
    tree.Project.New()


def main(request):
    model = ExtAPI.DataModel.Project.Model
    model.AddComment().Name = OURS
    ExtAPI.Application.ActiveUnitSystem = MechanicalUnitSystem.StandardNMM
    import_geometry(model, request["geometry"])
    for name in request["selections"]:
        selection(name)
    layers = request["layers"]
    bodies = [body_in(layer["body"]) for layer in layers]
    for group in list(ExtAPI.DataModel.GetObjectsByType(DataModelObjectCategory.ConnectionGroup)):
        group.Delete()

    model.Geometry.ElementControl = ElementControl.Manual  # or the solver resets the key options
    for layer, body in zip(layers, bodies):
        body.AddCommandSnippet().Input = layer["commands"]
        reduced = layer["kind"] == "rubber"
        body.BrickIntegrationScheme = (
            BrickIntegrationScheme.Reduced if reduced else BrickIntegrationScheme.Full
        )
    generate_mesh(model.Mesh, request)
    contacts = bond(model, layers, bodies)
    if request["rigid"]:
        grip = model.AddRemotePoint()
        grip.Name = "Moving sheet"
        grip.Location = selection(request["moving"])
        grip.Behavior = LoadBehavior.Rigid
    return {
        "volumes": [body.Volume.ConvertUnit("mm^3").Value for body in bodies],
        "contacts": contacts,
    }


def import_geometry(model, encoded):
    folder = ExtAPI.DataModel.Project.ProjectDirectory
    if not os.path.isdir(folder):
        os.makedirs(folder)
    path = os.path.join(folder, "windtwin.pmdb")
    with open(path, "wb") as geometry:
        geometry.write(base64.b64decode(encoded))
    preferences = Ansys.ACT.Mechanical.Utilities.GeometryImportPreferences()
    preferences.ProcessNamedSelections = True
    preferences.NamedSelectionKey = ""
    source = model.GeometryImportGroup.AddGeometryImport()
    formats = Ansys.Mechanical.DataModel.Enums.GeometryImportPreference.Format
    source.Import(path, formats.Automatic, preferences)
    if source.ObjectState != ObjectState.Solved:
        raise Refused("Mechanical could not import the geometry")


def selection(name):
    found = ExtAPI.DataModel.GetObjectsByName(name)
    if not (len(found) and found[0].TotalSelection):
        raise Refused("the named selection %s did not arrive in Mechanical" % name)
    return found[0]


def body_in(name):
    """Bodies are found by selection, since an import may rename them."""
    ids = list(selection(name).Location.Ids)
    for body in ExtAPI.DataModel.GetObjectsByType(DataModelObjectCategory.Body):
        if [body.GetGeoBody().Id] == ids:
            return body
    raise Refused("the named selection %s is not one body" % name)


def generate_mesh(mesh, request):
    mesh.ElementOrder = ElementOrder.Quadratic
    mesh.UseAdaptiveSizing = False
    mesh.ElementSize = Quantity(request["element_size"], "mm")
    for layer in request["layers"]:
        method = mesh.AddAutomaticMethod()
        method.Location = selection(layer["body"])
        if request["divisions"]:
            method.Method = MethodType.Sweep
            method.SourceTargetSelection = MANUAL_SOURCE_AND_TARGET
            method.SourceLocation = selection(layer["start"])
            method.TargetLocation = selection(layer["end"])
            method.SweepNumberDivisions = request["divisions"]
        else:
            method.Method = MethodType.AllTriAllTet
    mesh.GenerateMesh()
    if not mesh.Elements or mesh.ObjectState != ObjectState.Solved:
        raise Refused("Mechanical could not mesh the part; try another solver.ansys.elements")


def bond(model, layers, bodies):
    """Neighbours share nodes if shared topology survived the import; the rest get a contact."""
    mesh = ExtAPI.DataModel.MeshDataByName("Global")
    nodes = [set(mesh.MeshRegionById(body.GetGeoBody().Id).NodeIds) for body in bodies]
    loose = [n for n in range(1, len(layers)) if not nodes[n - 1] & nodes[n]]
    for n in loose:
        rubber_side, other_side = layers[n - 1]["after"], layers[n]["before"]
        if layers[n]["kind"] == "rubber":
            rubber_side, other_side = other_side, rubber_side
        contact = (model.Connections or model.AddConnections()).AddContactRegion()
        contact.SourceLocation = selection(rubber_side)
        contact.TargetLocation = selection(other_side)
        contact.ContactType = ContactType.Bonded
        contact.ContactFormulation = ContactFormulation.MPC
    return len(loose)
