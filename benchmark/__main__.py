"""python -m benchmark [part ...]: print Markdown tables. Each ratio comes from this one run."""

import os
import sys
from importlib import import_module

PARTS = (
    *("kinematics", "service", "scale", "retiming", "papers", "networks", "calibration"),
    *("planning", "trade_off", "fuzzy"),
)

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"Unknown part '{part}'. Choose from: {', '.join(PARTS)}.")
    import_module(f".{part}", __package__).run()
