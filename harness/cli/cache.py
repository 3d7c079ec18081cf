from typing import Annotated

from typer import Option

from .messages import show


def command(clear: Annotated[bool, Option("--clear", help="Delete every cached job.")] = False) -> None:
    """Show the size of the cache of finished jobs, or clear it."""
    from ..engine.cache import cache_folder, cached_files

    files = cached_files()
    size = f"{len(files):,} jobs, {sum(file.stat().st_size for file in files) / 1e6:,.1f} MB, in {cache_folder()}"
    if clear:
        for file in files:
            file.unlink(missing_ok=True)
    show(f"Cleared {size}" if clear else size)
