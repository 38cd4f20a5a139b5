"""Obstacles, distances, searches, and trade-offs between time, energy and clearance."""
