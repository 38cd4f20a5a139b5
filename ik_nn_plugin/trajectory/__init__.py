"""Smoothing, tool paths, time-optimal timing, and the check on limits."""
