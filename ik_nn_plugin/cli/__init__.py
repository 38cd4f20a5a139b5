"""The ik-nn command. Verbs import the library as they run, so that --help is quick."""

import sys

import typer

from ..errors import Error, NoPlan, NoSolution
from . import calibrating, info, kinematics, motion, planning, training

BAD_INPUT, NO_SOLUTION = 2, 3  # exit codes

app = typer.Typer(
    help="Exact inverse kinematics and time-optimal trajectories for industrial arms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(info.info)
# These take numbers as arguments, and a negative one is not an option.
app.command(context_settings={"ignore_unknown_options": True})(kinematics.fk)
app.command(context_settings={"ignore_unknown_options": True})(kinematics.ik)
app.command()(kinematics.workspace)
app.command()(motion.retime)
app.command()(motion.path)
app.command()(planning.plan)
app.command()(planning.trade_off)
app.command()(planning.tune)
app.command()(training.train)
app.command()(calibrating.calibrate)


def main() -> None:
    try:
        app(prog_name="ik-nn")
    except Error as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(NO_SOLUTION if isinstance(error, NoSolution | NoPlan) else BAD_INPUT)
