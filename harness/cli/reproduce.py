from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options
from .messages import show


def command(
    paper: Annotated[str, Argument(help="edram, ntf, deep-koa, tpm-cnn or flawed-design.")],
    dataset: Annotated[
        str | None, Option(metavar="NAME|STUDY.toml", help="Default: the paper's simulated dataset.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Few patients and folds, to see what it writes.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: a new folder in results/runs.")] = None,
    set: options.Settings = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")] = False,
) -> int:
    """Repeat a paper's experiments, with its figures beside ours."""
    from ..papers.reproducing import reproduce

    done = reproduce(paper, dataset, quick=quick, out=out, set=set, seed=seed, jobs=jobs, cache=not no_cache)
    show(str(done))
    show(f"\nWith plots: {done.folder / 'README.md'}", err=True)
    return 0 if done.ok else 1
