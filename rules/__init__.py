"""The Datalog (.dl) and clingo (.lp) rule files."""
