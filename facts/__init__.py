"""C source as a small graph IR, and that IR as relations."""
