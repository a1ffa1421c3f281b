"""Finds inputs that run the obligations which are still unknown."""
