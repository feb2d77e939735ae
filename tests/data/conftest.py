from files import load  # noqa: F401
