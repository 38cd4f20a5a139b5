"""From a URDF to a Robot: chain, tool, limits, inertia and shapes."""
