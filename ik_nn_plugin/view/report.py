"""One self-contained HTML page: the motion in 3D, and each joint against its limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain

import numpy as np
import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from ..inputs import Array
from ..model.robot import Robot
from ..planning.planner import Planner
from .meshes import joined_mesh, placed

_FRAMES = 60
_LINK_TRIANGLES, _OBSTACLE_TRIANGLES = 2000, 50_000
_STYLE = (
    "body{font:15px system-ui,sans-serif;max-width:1100px;margin:2em auto;color:#222}"
    "td{padding:.2em 1.5em .2em 0}td:first-child{color:#666}"
)


@dataclass(frozen=True)
class Motion:
    """Samples of a motion, (n,) and (n, dof)."""

    times: Array
    q: Array
    qd: Array
    qdd: Array


def report_html(
    title: str,
    robot: Robot,
    motion: Motion,
    facts: Sequence[tuple[str, str]],
    measured: Array | None = None,
    planner: Planner | None = None,
) -> bytes:
    """`measured` holds joint values that the arm reported, to draw beside the plan.

    With a `planner`, its obstacles, attached objects and link meshes are drawn too.
    """
    rows = "".join(f"<tr><td>{escape(name)}<td>{escape(value)}" for name, value in facts)
    scene = _scene(robot, motion, measured, planner).to_html(
        full_html=False, include_plotlyjs=True, auto_play=False, div_id="scene"
    )
    charts = _charts(robot, motion).to_html(
        full_html=False, include_plotlyjs=False, div_id="charts"
    )
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1><table>{rows}</table>{scene}{charts}</html>"
    ).encode()


def _scene(
    robot: Robot, motion: Motion, measured: Array | None, planner: Planner | None
) -> go.Figure:
    """In the world frame, with a button that plays the motion."""
    shapes = [list(body.shapes) for body in robot.bodies]
    if planner is not None:
        pieces = planner.checker.parts.pieces
        shapes = [[s for p in pieces if p.body == k for s in p.shapes] for k in range(len(shapes))]
    meshes = [joined_mesh(own, _LINK_TRIANGLES) for own in shapes]
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    i, j, k = np.vstack([mesh.triangles + offset for mesh, offset in zip(meshes, offsets)]).T
    shown = np.unique(np.linspace(0, len(motion.times) - 1, _FRAMES).astype(int))
    poses = robot.mounting @ robot.body_poses(motion.q[shown])
    arms = [np.vstack([placed(m.vertices, p) for m, p in zip(meshes, bodies)]) for bodies in poses]
    paths = {"planned TCP": motion.q} | ({} if measured is None else {"measured TCP": measured})
    lines = {name: (robot.mounting @ robot.fk(q))[:, :3, 3] for name, q in paths.items()}

    def xyz(points: Array) -> dict[str, Array]:
        return dict(zip("xyz", points.T.round(5).astype(np.float32)))

    arm = go.Mesh3d(
        **xyz(arms[0]), i=i, j=j, k=k, color="#ee7d22", flatshading=True, hoverinfo="skip"
    )
    traces = [
        go.Scatter3d(**xyz(line), mode="lines", name=name, line={"width": 4, "color": colour})
        for (name, line), colour in zip(lines.items(), ("#1f5fd0", "#17a35b"))
    ]
    if planner is not None:
        around = joined_mesh(chain.from_iterable(planner.checker.shapes), _OBSTACLE_TRIANGLES)
        corners = dict(zip("ijk", around.triangles.T)) | xyz(
            placed(around.vertices, robot.mounting)
        )
        traces.append(
            go.Mesh3d(
                **corners,
                color="#8894a0",
                opacity=0.5,
                flatshading=True,
                name="obstacles",
                hoverinfo="skip",
            )
        )
    names = [f"{time:.3f}" for time in motion.times[shown]]
    frames = [go.Frame(data=[go.Mesh3d(**xyz(a))], name=n, traces=[0]) for a, n in zip(arms, names)]
    everything = np.vstack([*arms, *lines.values()])
    middle, half = (everything.max(0) + everything.min(0)) / 2, np.ptp(everything, axis=0).max() / 2
    border = 0.02 if planner is None else 0.4 * half
    axes = {
        f"{axis}axis": {
            "range": [centre - half - border, centre + half + border],
            "title": f"{axis} [m]",
        }
        for axis, centre in zip("xyz", middle)
    }
    pace = {"frame": {"duration": min(1000 * motion.times[-1] / _FRAMES, 200)}, "mode": "immediate"}
    steps = [{"label": name, "method": "animate", "args": [[name], pace]} for name in names]
    play = {"label": "Play", "method": "animate", "args": [None, pace]}
    return go.Figure([arm, *traces], frames=frames).update_layout(
        scene={**axes, "aspectmode": "cube", "camera": {"eye": {"x": 1.1, "y": 1.3, "z": 0.6}}},
        updatemenus=[{"type": "buttons", "buttons": [play], "x": 0, "y": 0}],
        sliders=[{"steps": steps, "currentvalue": {"prefix": "time ", "suffix": " s"}}],
        template="plotly_white",
        height=650,
        margin={"t": 10, "b": 10},
    )


def _charts(robot: Robot, motion: Motion) -> go.Figure:
    limits = robot.limits
    panels = {
        "Position [rad or m]": motion.q,
        "Velocity [% of limit]": 100 * motion.qd / limits.velocity,
        "Acceleration [% of limit]": 100 * motion.qdd / limits.acceleration,
    }
    if "jerk" in limits.known and motion.times[-1]:
        jerk = np.gradient(motion.qdd, motion.times, axis=0)
        panels["Jerk [% of limit]"] = 100 * jerk / limits.jerk
    if "effort" in limits.known:
        torque = robot.torque(motion.q, motion.qd, motion.qdd)
        panels["Torque [% of limit]"] = 100 * torque / limits.effort
    figure = make_subplots(
        len(panels), shared_xaxes=True, subplot_titles=list(panels), vertical_spacing=0.06
    )
    for row, values in enumerate(panels.values(), 1):
        for j, name in enumerate(robot.joint_names):
            style = {"color": qualitative.D3[j % 10], "width": 1.5}
            legend = {"name": escape(name), "legendgroup": j, "showlegend": row == 1}
            figure.add_scatter(x=motion.times, y=values[:, j], line=style, row=row, col=1, **legend)
        for level in (-100, 100) if row > 1 else ():
            figure.add_hline(level, line={"dash": "dot", "color": "#c00"}, row=row, col=1)
    figure.update_xaxes(title="time [s]", row=len(panels), col=1)
    return figure.update_layout(template="plotly_white", height=240 * len(panels))
