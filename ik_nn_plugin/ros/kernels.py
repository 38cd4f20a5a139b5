"""Filling Numba's cache outside the node, which would keep the compiler's 400 MB for life."""

import fcntl
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from ..jit import CACHE_FOLDER
from .linger import tied_to_this_process


def load_kernels(use: Callable[[], None]) -> None:
    """Call a module's function that uses kernels: the first time ever, in a child process too."""
    done = CACHE_FOLDER / f"{use.__module__}.{use.__name__}.done"
    if not done.exists():
        with suppress(OSError, subprocess.CalledProcessError):  # then they are compiled here
            CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            with done.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # another node may be at it
                if not done.exists():
                    code = f"import {use.__module__} as module; module.{use.__name__}()"
                    command = [sys.executable, "-c", code]
                    subprocess.run(command, check=True, preexec_fn=tied_to_this_process)
                    done.touch()
    use()
