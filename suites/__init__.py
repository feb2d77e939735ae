"""The bundled suites. This folder is installed as `harness_suites`."""
