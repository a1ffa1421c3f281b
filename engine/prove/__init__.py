"""Finds the patterns of one function with clingo."""
