"""Proves which test obligations of a C program no input can cover, and says why."""
