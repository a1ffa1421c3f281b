"""Says why an obligation is infeasible, how an open one might run, and whether a typed path can."""
