"""Inverse kinematics: closed forms, Newton steps, branches and turns, and paths."""
