"""Usage: linger.py COMMAND ...

Runs a controller, and ends it a moment after being told to: Ctrl-C reaches every process of a
launch at once, and trajectory_node needs the controller to brake the arm.
"""

import ctypes
import signal
import subprocess
import sys
import threading

BRAKING_TIME = 2.5  # seconds; launch sends SIGTERM after 5
_PR_SET_PDEATHSIG = 1


def tied_to_this_process() -> None:
    """As a child's `preexec_fn`: it gets SIGTERM when its parent dies."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], start_new_session=True, preexec_fn=tied_to_this_process)

    def end_later(*_: object) -> None:
        timer = threading.Timer(BRAKING_TIME, child.send_signal, [signal.SIGINT])
        timer.daemon = True
        timer.start()

    for kind in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(kind, end_later)
    sys.exit(child.wait())


if __name__ == "__main__":
    main()
