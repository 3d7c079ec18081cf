"""`harness reproduce`: each paper's experiments, as short recipes over `run`, `fit` and `explain`."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ..api.datasets import Source, named_sources
from ..api.options import Options
from ..core.errors import BadInput, suggest
from ..engine.fingerprints import versions
from ..engine.parameters import Settings, checked, flat_settings, settings_by_name
from ..engine.private import private_folder
from ..engine.registry import load_registry
from ..report import markup, reproduction, run_folder
from ..report.reproduction import Section
from . import deep_koa, edram, flawed_design, ntf, tpm_cnn
from .bench import Bench

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "reproduction.json"
PAPERS = {
    "edram": edram.PAPER,
    "ntf": ntf.PAPER,
    "deep-koa": deep_koa.PAPER,
    "tpm-cnn": tpm_cnn.PAPER,
    "flawed-design": flawed_design.PAPER,
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """A finished reproduction. Printing it shows its README, without the plots."""

    folder: Path
    opening: Sequence[str]
    experiments: Sequence[Section]
    ok: bool  # whether every method finished

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Each experiment's table, by the name of its CSV file."""
        import pandas as pd

        return {one.name: pd.DataFrame(one.rows) for one in self.experiments}

    def __repr__(self) -> str:
        return markup.terminal(
            [*self.opening, *(b for one in self.experiments for b in reproduction.blocks(one))]
        )


def reproduce(
    paper: str,
    dataset: Source | None = None,
    *,
    quick: bool = False,
    out: str | Path | None = None,
    set: Settings = None,
    seed: int = 0,
    jobs: int | None = None,
    cache: bool = True,
) -> Reproduction:
    """Repeats a paper's experiments on its simulated dataset, or on `dataset`, and writes them up in `out`."""
    if paper not in PAPERS:
        raise BadInput(f'There is no paper "{paper}". {suggest(paper, PAPERS)}')
    chosen, registry = PAPERS[paper], load_registry()
    Options(seed=seed, jobs=jobs)  # refuses bad ones before any work
    (name, source), *others = named_sources(registry, chosen.dataset if dataset is None else dataset).items()
    if others:
        raise BadInput("harness reproduce takes one dataset. Run it once for each.")
    settings = settings_by_name(set, [*chosen.methods, name])
    for method in chosen.methods:
        settings[method] = (chosen.quick.get(method, {}) if quick else {}) | settings[method]
        checked(method, registry.method(method).build, settings[method])
    folder = run_folder.RUNS / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{paper}" if out is None else Path(out)
    check_free(folder)

    with _scratch(folder) as scratch:
        bench = Bench(chosen, source, settings, quick, seed, jobs, cache, scratch)
        done = list(chosen.recipe(bench))
    shown = {key: Path(str(value)).name for key, value in flat_settings(set).items()}  # a path stays private
    facts = {"title": chosen.title, "paper": paper, "dataset": name, "simulated": bench.simulated}
    facts |= {"quick": quick, "seed": seed, "set": shown, "versions": versions()}
    opening = list(_opening(bench, paper, name, shown))
    files = reproduction.render_reproduction(
        chosen.title, opening, done, dataset=name, simulated=bench.simulated
    )
    for old in _written(folder) & {path.name for path in folder.iterdir()}:
        (folder / old).unlink()
    manifest = json.dumps({"format": 1, **facts, "files": sorted(files)}, indent=1) + "\n"
    for file, text in {MANIFEST: manifest, **files}.items():
        (folder / file).write_text(text, "utf-8")
    return Reproduction(folder, opening, done, not bench.failures)


def check_free(folder: Path) -> None:
    """A reproduction may take the place of an earlier one, but not of anybody else's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"--out {folder} is a file. Give a folder.")
    if others := sorted({path.name for path in folder.glob("[!.]*")} - _written(folder)):
        raise BadInput(f"--out {folder} holds {others[0]}, which no reproduction wrote. Give another folder.")


def _written(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    return {
        MANIFEST,
        *run_folder.read_versioned(folder / MANIFEST, 1, "a reproduction's manifest", "files")["files"],
    }


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """Patient data lies beside the results while it is needed. A folder that gets none is taken away."""
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder, prefix=".private-") as scratch:
            yield private_folder(Path(scratch))
    except BaseException:
        if new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _opening(bench: Bench, paper: str, dataset: str, settings: dict[str, str]) -> Iterator[str]:
    if bench.simulated:
        yield (
            f"The data is simulated ({dataset}), so this repeats the experiment and neither confirms nor "
            "refutes the paper's numbers."
        )
    else:
        yield f"The data is {dataset}, not the paper's, so the paper's numbers are shown only for comparison."
    if bench.quick:
        yield "This is a quick run, cut down in every way: it shows the form of the results, not their size."
    changed = "".join(f", {key}={value}" for key, value in settings.items())
    yield f"Written by harness reproduce {paper}, with seed {bench.seed}{changed}."
    yield from (
        f"{method} failed, so its cells are empty: {error}" for method, error in bench.failures.items()
    )
