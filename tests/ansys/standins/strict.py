"""Objects that allow only what a release's stubs declare, and remember what was done to them."""

from dataclasses import dataclass

from standins import stubs

ENUMS = "Ansys.Mechanical.DataModel.Enums"
AUTOMATION = "Ansys.ACT.Automation.Mechanical"
# Where the stubs name a base class, and the object is of this one.
ACTUAL = {f"{AUTOMATION}.AnalysisSettings.AnalysisSettings": "ANSYSAnalysisSettings"}
UNITS = {
    "mm": ("length", 1),
    "m": ("length", 1e3),
    "mm^3": ("volume", 1),
    "m^3": ("volume", 1e9),
    "N": ("force", 1),
    "kN": ("force", 1e3),
    "MPa": ("stress", 1),
    "Pa": ("stress", 1e-6),
    "sec": ("time", 1),
    "deg": ("angle", 1),
}


@dataclass(frozen=True)
class Quantity:
    Value: float
    Unit: str

    def __post_init__(self):
        UNITS[self.Unit]

    def ConvertUnit(self, unit):
        (kind, size), (wanted, scale) = UNITS[self.Unit], UNITS[unit]
        assert kind == wanted, f"{self.Unit} is not a {wanted}"
        return Quantity(self.Value * size / scale, unit)


class Namespace:
    """A .NET namespace, class or enumeration. An enumeration's member is its dotted name."""

    def __init__(self, world, name):
        self._world, self._name = world, name

    def __getattr__(self, name):
        release, dotted = self._world.release, f"{self._name}.{name}"
        member = (stubs.members(release, self._name) or {}).get(name)
        if member and member.kind == "constant":
            return dotted
        if stubs.folder(release, dotted).is_dir() or stubs.members(release, dotted) is not None:
            return Namespace(self._world, dotted)
        raise AttributeError(f"{self._name} has no {name}")

    def __call__(self):
        return Strict(self._world, self._name)


class Strict:
    """`world.<Class>_<Member>(object, ...)` gives a member its behaviour, if it needs any."""

    def __init__(self, world, dotted, parent=None, **values):
        namespace, _, kind = dotted.rpartition(".")
        kind = ACTUAL.get(dotted, kind)
        members = stubs.members(world.release, f"{namespace}.{kind}")
        assert members is not None, f"the stubs have no {dotted}"
        vars(self).update(world=world, kind=kind, members=members, parent=parent, values=values)
        vars(self).update(writes=[], children=[])

    def __getattr__(self, name):
        member = self._member(name)
        behaviour = getattr(self.world, f"{self.kind}_{name}", None)
        if member.kind == "method":
            if behaviour:
                return lambda *arguments: behaviour(self, *arguments)
            assert name.startswith("Add"), f"the stand-in cannot {self.kind}.{name}"
            return lambda: self.add(member.gives)
        if behaviour:
            return behaviour(self)
        if name not in self.values:
            listed = member.gives.startswith("typing.List[")
            made = Strict(self.world, member.gives.removeprefix("typing.List[").rstrip("]"), self)
            self.values[name] = [made] if listed else made
        return self.values[name]

    def __setattr__(self, name, value):
        member = self._member(name)
        if member.kind != "settable":
            raise AttributeError(f"{self.kind}.{name} is read-only")
        if not _fits(value, member.gives):
            raise TypeError(f"{self.kind}.{name} takes {member.gives}, not {value!r}")
        self.values[name] = value
        self.writes.append((name, value))

    def add(self, dotted, **values):
        child = Strict(self.world, dotted, self, **values)
        self.children.append(child)
        self.world.tree.append(child)
        return child

    def below(self, kind):
        return [child for child in self.children if child.kind == kind]

    def _member(self, name):
        if name not in self.members:
            raise AttributeError(f"{self.kind} has no {name} in release {self.world.release}")
        return self.members[name]


def _fits(value, dotted):
    if dotted.startswith("typing.List["):
        return all(_fits(each, dotted[12:-1]) for each in value)
    if dotted.startswith(ENUMS):
        return isinstance(value, str) and value.rpartition(".")[0] == dotted
    plain = {"int": int, "bool": bool, "str": str, "Ansys.Core.Units.Quantity": Quantity}
    return type(value) is plain.get(dotted, Strict)
