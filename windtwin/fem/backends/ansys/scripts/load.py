"""Runs inside Mechanical: one analysis of a meshed model, and its results. Units are mm and N.

Load step n ends at n seconds. Each table starts with its value at zero.
"""

MOST_SUBSTEPS = 1000


def main(request):
    analysis = ExtAPI.DataModel.Project.Model.AddStaticStructuralAnalysis()
    analysis.Name = request["name"]
    set_steps(analysis.AnalysisSettings, request["substeps"])
    analysis.AddCommandSnippet().Input = request["commands"]
    supports = dict((name, hold(analysis, name, axes)) for name, axes in request["holds"].items())
    drive(analysis, request)
    solve(analysis)

    solution, moving = analysis.Solution, named(request["moving"])
    steps = []
    for step in range(1, len(request["substeps"]) + 1):
        reaction = solution.AddForceReaction()
        reaction.BoundaryConditionSelection = supports[request["fixed"]]
        reaction.DisplayTime = Quantity(step, "sec")
        moves = {}
        for axis in request["axes"]:
            moves[axis] = at_step(solution.AddDirectionalDeformation(), moving, step)
            moves[axis].NormalOrientation = getattr(NormalOrientationType, axis + "Axis")
        steps.append((reaction, moves))
    solution.EvaluateAllResults()
    return [read_step(step, *results) for step, results in enumerate(steps, 1)]


def stresses(request):
    """Element values in one layer after another, at a step of an analysis that is solved."""
    solution, step = named(request["name"]).Solution, request["step"]
    results = []
    for layer in request["layers"]:
        body = named(layer["body"])
        wanted = {"peak": at_step(solution.AddEquivalentStress(), body, step)}
        wanted["peak"].DisplayOption = ResultAveragingType.Unaveraged
        wanted["volume"] = at_step(solution.AddVolume(), body, step)
        wanted["stress"] = at_step(solution.AddEquivalentStress(), body, step)
        wanted["strain"] = at_step(solution.AddMaximumPrincipalElasticStrain(), body, step)
        wanted["stress"].DisplayOption = ResultAveragingType.ElementalMean
        wanted["strain"].DisplayOption = ResultAveragingType.ElementalMean
        results.append(wanted)
    solution.EvaluateAllResults()
    return [read_layer(step, wanted) for wanted in results]


def set_steps(settings, substeps):
    settings.LargeDeflection = True
    settings.SolverType = SolverType.Direct  # mixed u-P elements need it
    settings.WeakSprings = WeakSpringsType.Off
    # The numbers in command snippets are never converted.
    settings.SolverUnits = SolverUnitsControlType.Manual
    settings.SolverUnitSystem = WBUnitSystemType.ConsistentNMM
    settings.NumberOfSteps = len(substeps)
    for step, count in enumerate(substeps, 1):
        settings.CurrentStepNumber = step
        settings.AutomaticTimeStepping = AutomaticTimeStepping.On
        settings.DefineBy = TimeStepDefineByType.Substeps
        settings.MaximumSubsteps = MOST_SUBSTEPS
        settings.InitialSubsteps = count
        settings.MinimumSubsteps = 1
        settings.StoreResultsAt = TimePointsOptions.LastTimePoints


def hold(analysis, name, axes):
    support = analysis.AddDisplacement()
    support.Location = named(name)
    for axis in axes:
        getattr(support, axis + "Component").Output.DiscreteValues = [Quantity(0, "mm")]
    return support


def drive(analysis, request):
    """A direction is given a travel or a force. The rest of a displacement is free."""
    if request["rigid"]:
        motion = analysis.AddRemoteDisplacement()
        motion.Location = named("Moving sheet")
        for rotation in (motion.RotationX, motion.RotationY, motion.RotationZ):
            rotation.Output.DiscreteValues = [Quantity(0, "deg")]
    else:
        motion = hold(analysis, request["moving"], "")
    tabulate(motion, request["travels"], "mm")
    if request["forces"]:
        force = analysis.AddRemoteForce()
        force.Location = named("Moving sheet")
        force.DefineBy = LoadDefineBy.Components
        tabulate(force, request["forces"], "N")


def tabulate(load, tables, unit):
    for axis, values in tables.items():
        field = getattr(load, axis + "Component")
        field.Inputs[0].DiscreteValues = [Quantity(time, "sec") for time in range(len(values))]
        field.Output.DiscreteValues = [Quantity(value, unit) for value in values]


def at_step(result, location, step):
    result.Location = location
    result.By = SetDriverStyle.Time
    result.DisplayTime = Quantity(step, "sec")
    return result


def check_times(step, results):
    for result in results:
        if abs(result.Time.Value - step) > 1e-6:
            raise Refused("a result of load step %d is from time %g" % (step, result.Time.Value))


def read_step(step, reaction, moves):
    check_times(step, moves.values())
    return dict(
        (
            axis,
            {
                "reaction": getattr(reaction, axis + "Axis").ConvertUnit("N").Value,
                "least": move.Minimum.ConvertUnit("mm").Value,
                "most": move.Maximum.ConvertUnit("mm").Value,
            },
        )
        for axis, move in moves.items()
    )


def read_layer(step, results):
    check_times(step, results.values())
    volumes = by_element(results["volume"], "mm^3")
    stress, strain = by_element(results["stress"], "MPa"), by_element(results["strain"])
    return {
        "peak": results["peak"].Maximum.ConvertUnit("MPa").Value,
        "elements": [[volumes[n], stress[n], strain[n]] for n in sorted(volumes)],
    }


def by_element(result, unit=None):
    table = result.PlotData
    values = table["Values"]
    scale = Quantity(1, values.Unit).ConvertUnit(unit).Value if unit else 1.0
    return dict((int(n), scale * value) for n, value in zip(table["Element"], values))
