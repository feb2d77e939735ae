"""The Python interface, in users' own ids."""
