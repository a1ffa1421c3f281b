"""The C front end. No pycparser node leaves this package."""
