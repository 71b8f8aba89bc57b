"""Lattice's routes and their shapes."""
