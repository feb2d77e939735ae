"""The contract between the harness and its plugins."""
