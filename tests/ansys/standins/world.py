"""The behaviour behind the strict objects: a tree, an import, a mesh, a solve and its results."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from standins import solver, stubs
from standins.solids import volume
from standins.strict import AUTOMATION, ENUMS, Namespace, Quantity, Strict

SOLVER_LOG = """ | Use of this software is subject to a LICENSE AGREEMENT \xa9 |

 *** ERROR ***                           CP =       1.2   TIME= 10:00:00
 Element 7 has become highly distorted.

 *** LOAD STEP     1   SUBSTEP     3  COMPLETED.    CUM ITER =     12
 *** TIME =  0.500000         TIME INC =  0.100000

"""
LAST_WORDS = {
    "diverge": " *** ERROR ***     CP = 9.1\n Solution not converged at time 0.6 (load step 1).\n",
    "solver licence": " *** ERROR - ANSYS license not available.\n",
    "killed": "",
    "disk": " *** FATAL ***     CP = 9.1\n Input/output error on unit 13. Possible full disk.\n",
}


class Column(list):
    Unit = ""


class World:
    """`faults` maps "all", or the first bonded face's length in whole mm, to what goes wrong."""

    def __init__(self, folder, release=261, faults=None):
        self.folder, self.release, self.faults = Path(folder), release, faults or {}
        self.analyses, self.builds = [], 0
        # The stubs leave out the application, so its members are listed here.
        self.application = SimpleNamespace(Messages=[], ActiveUnitSystem=None)
        self.api = Strict(
            self, "Ansys.ACT.Interfaces.Mechanical.IMechanicalExtAPI", Application=self.application
        )
        self.Project_New(self.api.DataModel.Project)

    def predefined(self):
        enums = {
            name: Namespace(self, f"{ENUMS}.{name}") for name in stubs.classes(self.release, ENUMS)
        }
        units = SimpleNamespace(StandardNMM="mm, kg, N")
        others = {"Ansys": Namespace(self, "Ansys"), "Quantity": Quantity, "ExtAPI": self.api}
        return enums | others | {"MechanicalUnitSystem": units}

    @property
    def fault(self):
        if self.design:
            first = next(iter(self.design["bodies"].values()))["curves"][0]
            length = f"{np.linalg.norm(np.subtract(first[-1], first[0])):.0f}"
        return self.faults.get("all") or (self.design and self.faults.get(length))

    def of_kind(self, kind):
        return [each for each in self.tree if each.kind == kind]

    def Project_New(self, project):
        self.tree, self.design, self.meshed = [], None, False
        project.values.pop("Model", None)

    def Project_Open(self, project, path):
        """A "database" of the user's: one force, one analysis and one result, by name."""
        self.Project_New(project)
        compliance = json.loads(Path(path).read_text())["mm per N"]
        analysis = project.Model.AddStaticStructuralAnalysis()
        analysis.AddForce().Name = "Push"
        analysis.Name, analysis.Solution.AddTotalDeformation().Name = "Static Structural", "Travel"
        analysis.values["compliance"] = compliance

    def TotalDeformation_Maximum(self, result):
        analysis = result.parent.parent
        assert analysis.values["solved"]
        [force] = analysis.below("Force")[0].Magnitude.Output.DiscreteValues
        return Quantity(force.ConvertUnit("N").Value * analysis.values["compliance"], "mm")

    def Project_ProjectDirectory(self, project):
        return str(self.folder / "project")

    def MechanicalDataModel_GetObjectsByName(self, tree, name):
        return [each for each in self.tree if each.values.get("Name") == name]

    def MechanicalDataModel_GetObjectsByType(self, tree, category):
        assert category.startswith(f"{ENUMS}.DataModelObjectCategory.")
        return self.of_kind(category.rpartition(".")[2])

    def MechanicalDataModel_MeshDataByName(self, tree, name):
        assert (name, self.meshed) == ("Global", True)
        reach = 2 if self.design["shared"] and self.fault != "unshared" else 1
        return SimpleNamespace(
            MeshRegionById=lambda n: SimpleNamespace(NodeIds=range(n, n + reach))
        )

    def GeometryImport_Import(self, source, path, form, preferences):
        assert form.endswith("Format.Automatic")
        assert path.endswith(".pmdb")
        self.design, model = json.loads(Path(path).read_text()), self.api.DataModel.Project.Model
        self.builds += 1
        source.values["ObjectState"] = f"{ENUMS}.ObjectState.Solved"
        ids = {name: number for number, name in enumerate(self.design["bodies"])}
        for name, body in reversed(self.design["bodies"].items()):
            size = Quantity(volume(body) * (1 if self.fault == "metres" else 1e-9), "m^3")
            model.add(f"{AUTOMATION}.Body", Name=f"mount\\Solid{name}", Volume=size, id=ids[name])
        model.add(f"{AUTOMATION}.Connections.ConnectionGroup")
        wanted = preferences.ProcessNamedSelections and preferences.NamedSelectionKey == ""
        for name, members in self.design["selections"].items() if wanted else ():
            if (name, self.fault) != ("NS_MOVING", "lose selection"):
                where = SimpleNamespace(Ids=[ids.get(member, member) for member in members])
                values = {"Name": name, "TotalSelection": len(members), "Location": where}
                model.add(f"{AUTOMATION}.NamedSelection", **values)

    def ConnectionGroup_Delete(self, group):
        self.tree.remove(group)

    def Body_GetGeoBody(self, body):
        return SimpleNamespace(Id=body.values["id"])

    def Mesh_GenerateMesh(self, mesh):
        self.meshed = self.fault != "no mesh"
        mesh.values.update(Elements=1000 * self.meshed, ObjectState=f"{ENUMS}.ObjectState.Solved")

    def Analysis_WorkingDir(self, analysis):
        (folder := self.folder / "project" / f"solve{id(analysis)}").mkdir(
            parents=True, exist_ok=True
        )
        return str(folder)

    def Solution_Solve(self, solution, wait):
        assert wait is True
        analysis = solution.parent
        self.analyses.append(analysis)
        log = SOLVER_LOG + LAST_WORDS.get(self.fault or "", "")
        Path(analysis.WorkingDir, "solve.out").write_text(log, encoding="latin-1")
        if self.fault in ("hang", "crash"):
            command = [sys.executable, "-c", "import time; time.sleep(300)", sys.argv[0]]
            subprocess.Popen(command, start_new_session=True)
            threading.Event().wait() if self.fault == "hang" else os._exit(1)
        done = analysis.values["solved"] = self.fault not in LAST_WORDS
        solution.values["Status"] = (
            f"{ENUMS}.SolutionStatusType.{'Done' if done else 'SolveRequired'}"
        )
        if done and self.design:
            analysis.values["steps"] = self._steps(analysis)

    def _steps(self, analysis):
        settings = analysis.AnalysisSettings
        assert settings.LargeDeflection is True
        assert settings.SolverUnitSystem.endswith("ConsistentNMM")
        assert not self.of_kind("ConnectionGroup")
        bodies = sorted(self.of_kind("Body"), key=lambda body: body.values["id"])
        snippets = [body.below("CommandSnippet")[0].Input for body in bodies]
        materials = [solver.material(text) for text in snippets]
        if self.fault == "swap constants" and getattr(materials[0], "c01", 0):
            rubber = materials[0]
            materials[0] = rubber.model_copy(update={"c10": rubber.c01, "c01": rubber.c10})
        supports = {
            each.Location.Name: tables(each, "mm") for each in analysis.below("Displacement")
        }
        if not analysis.below("RemoteDisplacement"):
            travels = supports.pop("NS_MOVING")
        holds = {name: "".join(sorted(held)) for name, held in supports.items()}
        assert all(row == [0] for held in supports.values() for row in held.values())
        if not analysis.below("RemoteDisplacement"):
            return solver.solve_block(self.design, materials, holds, travels)
        [motion] = analysis.below("RemoteDisplacement")
        assert motion.Location.Behavior.endswith("Rigid")
        for axis in "XYZ":
            assert getattr(motion, f"Rotation{axis}").Output.DiscreteValues == [Quantity(0, "deg")]
        forces = {}
        for force in analysis.below("RemoteForce"):
            assert force.Location is motion.Location
            assert force.DefineBy.endswith("Components")
            forces = tables(force, "N")
        if self.fault == "half the load":
            forces = {axis: [value / 2 for value in row] for axis, row in forces.items()}
        moving, travels = motion.Location.Location.Name, tables(motion, "mm")
        steps = solver.solve_mount(self.design, materials, holds, moving, travels, forces)
        assert len(steps) == settings.NumberOfSteps
        return steps

    def Solution_EvaluateAllResults(self, solution):
        """Results come in SI units, so a script that does not convert them is found out."""
        for result in (each for each in solution.children if "Time" not in each.values):
            time = result.values["Time"] = result.DisplayTime
            step = solution.parent.values["steps"][int(time.ConvertUnit("sec").Value) - 1]
            if result.kind == "ForceReaction":
                assert result.BoundaryConditionSelection.Location.Name == "NS_FIXED"
                reactions = {f"{a}Axis": Quantity(-f / 1e3, "kN") for a, f in step.force.items()}
                result.values.update(reactions)
            elif result.kind == "DirectionalDeformation":
                assert result.Location.Name == "NS_MOVING"
                travel = Quantity(step.travel[result.NormalOrientation[-5]] / 1e3, "m")
                result.values.update(Minimum=travel, Maximum=travel)
            else:
                self._evaluate_field(result, step)

    def _evaluate_field(self, result, step):
        rubber_rows, steel_rows, rubber_peak = step.elements()
        [body] = result.Location.Location.Ids
        rubbers = [
            each.values["id"]
            for each in self.of_kind("Body")
            if len(self.design["bodies"]) == 1 or "HYPER" in each.below("CommandSnippet")[0].Input
        ]
        sheets = [
            each.values["id"] for each in self.of_kind("Body") if each.values["id"] not in rubbers
        ]
        rows, alike = (rubber_rows, rubbers) if body in rubbers else (steel_rows, sheets)
        if result.kind == "EquivalentStress" and result.DisplayOption.endswith("Unaveraged"):
            peak = rubber_peak if body in rubbers else rows[:, 1].max()
            result.values["Maximum"] = Quantity(1e6 * peak, "Pa")
            return
        index, scale, unit = {
            "Volume": (0, 1e-9, "m^3"),
            "EquivalentStress": (1, 1e6, "Pa"),
            "MaximumPrincipalElasticStrain": (2, 1, "m m^-1"),
        }[result.kind]
        assert not index or result.DisplayOption.endswith("ElementalMean")
        # Each table has its own order, so that only the element numbers can join them.
        mine = np.arange(alike.index(body), len(rows), len(alike))
        numbers = np.random.default_rng(index).permutation(mine)
        values = Column((scale * rows[numbers, index]).tolist())
        values.Unit = unit
        result.values["PlotData"] = {"Element": numbers.tolist(), "Values": values}


def tables(load, unit):
    """The components that were given values, by axis. The others are free."""
    found = {}
    for axis in "XYZ":
        if field := load.values.get(f"{axis}Component"):
            found[axis] = [each.ConvertUnit(unit).Value for each in field.Output.DiscreteValues]
            if len(found[axis]) > 1:
                times = field.Inputs[0].DiscreteValues
                assert times == [Quantity(n, "sec") for n in range(len(found[axis]))]
    return found
