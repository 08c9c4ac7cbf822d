"""Runs inside Mechanical, ahead of every script: JSON in and out, and help that all can use.

This is Python 2.7, and so is every script that follows it.
"""

import io
import json
import os
import re
import traceback

_solver_logs = []


class Refused(Exception):
    """The model is not as the request describes it."""


class _Unsolved(Exception):
    pass


def named(name):
    """The one object in the tree that has this name."""
    found = ExtAPI.DataModel.GetObjectsByName(name)
    if len(found) != 1:
        raise Refused("the model has %d objects named '%s' and needs one" % (len(found), name))
    return found[0]


def solve(analysis):
    """Solve, and keep the solver's log. A failure ends the script and becomes the cause."""
    known = len(_errors())
    try:
        analysis.Solution.Solve(True)
    except Exception as error:
        raise _Unsolved(_errors()[known:] + [_ascii(error)])
    finally:
        path = os.path.join(analysis.WorkingDir, "solve.out")
        if os.path.exists(path):
            with io.open(path, encoding="latin-1") as log:
                _solver_logs.append(_ascii(log.read()))
    if analysis.Solution.Status != SolutionStatusType.Done:
        raise _Unsolved(_errors()[known:])


def _errors():
    return [
        _ascii(message.DisplayString)
        for message in ExtAPI.Application.Messages
        if message.Severity == MessageSeverityType.Error
    ]


def _ascii(value):
    """IronPython's json module fails on other characters."""
    return re.sub(r"[^\x00-\x7f]", "?", "%s" % (value,))


def _answer(text):
    call, reply = json.loads(text), {"trace": ""}
    try:
        exec(compile(call["source"], _ascii(call["file"]), "exec"), globals())
        reply["value"] = json.loads(json.dumps(globals()[call["function"]](call["request"])))
    except _Unsolved as error:
        reply["unsolved"] = error.args[0]
    except Refused as error:
        reply["refused"] = _ascii(error)
    except Exception as error:
        reply["refused"] = "a script failed in Mechanical: %s" % _ascii(repr(error))
        reply["trace"] = _ascii(traceback.format_exc())
    reply["messages"] = [_ascii(message.DisplayString) for message in ExtAPI.Application.Messages]
    reply["log"] = "\n".join(_solver_logs)
    return json.dumps(reply)
