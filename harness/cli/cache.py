"""`harness clear-cache`."""

import typer


def clear_cache() -> None:
    """Delete the cached trials and loaded files. Saved results are not touched."""
    from harness.data.cache import cache_folder, trim_cache

    typer.echo(f"Freed {trim_cache(0) / 1e6:,.1f} MB in {cache_folder()}")
