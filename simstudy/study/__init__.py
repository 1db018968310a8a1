"""Simulation studies: from a config to stored rows."""
