"""Revolved bodies as the geometry stand-in records them, in mm."""

import numpy as np

from windtwin.fem.section import Layer


def turned(points, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def closed_loop(curves):
    """The curves end to end. A kernel would refuse an outline with a gap."""
    loop, rest = curves[:1], curves[1:]
    while rest:
        gaps = [np.linalg.norm(np.subtract(curve[0], loop[-1][-1])) for curve in rest]
        assert min(gaps) < 1e-6, "the outline has a gap"
        loop.append(rest.pop(int(np.argmin(gaps))))
    assert np.allclose(loop[0][0], loop[-1][-1], atol=1e-6), "the outline is open"
    return loop


def in_section(points):
    x, y, z = np.array(points).T
    return np.column_stack([np.hypot(x, y), z])


def face_points(bodies, face):
    """Points all over a face, whose id is `body/start`, `body/end` or `body/<curve>`."""
    name, _, which = face.partition("/")
    curves, angle = bodies[name]["curves"], bodies[name]["angle"]
    if which in ("start", "end"):
        return turned(np.vstack(curves), angle * (which == "end"))
    return np.vstack([turned(curves[int(which)], share * angle) for share in (0, 0.3, 0.5, 1)])


def faces_of(bodies, name):
    curves = bodies[name]["curves"]
    sides = [n for n, curve in enumerate(curves) if in_section(curve)[:, 0].max() > 1e-6]
    return [f"{name}/{which}" for which in ("end", *reversed(sides), "start")]


def volume(body):
    r, z = in_section(np.vstack(body["curves"])).T
    r_next = np.roll(r, -1)
    return body["angle"] * abs((r * r + r * r_next + r_next**2) @ (np.roll(z, -1) - z)) / 6


def as_layer(body, before, after, kind):
    """The Coons patch between the faces that the named selections call before and after."""
    first, last, turn, back = min(before), max(before), min(after), max(after)
    assert first == 0
    curves = body["curves"]
    runs = curves[: last + 1], curves[last + 1 : turn], curves[turn : back + 1], curves[back + 1 :]
    bottom, right, top, left = (_by_length(in_section(np.vstack(run))) for run in runs)

    def place(along, through):
        a, t = along[..., None], through[..., None]
        ruled = (1 - t) * bottom(along) + t * top(1 - along)
        bulge_left = left(1 - through) - (1 - t) * left(1.0) - t * left(0.0)
        bulge_right = right(through) - (1 - t) * right(0.0) - t * right(1.0)
        return tuple(np.moveaxis(ruled + (1 - a) * bulge_left + a * bulge_right, -1, 0))

    return Layer(kind, kind, place)


def _by_length(points):
    length = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    return lambda share: np.stack([np.interp(share, length / length[-1], c) for c in points.T], -1)
