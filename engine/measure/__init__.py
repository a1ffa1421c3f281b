"""Measures which obligations the user's own tests run."""
