"""Runs a paper's recipe, and writes it up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.declarations import validated
from ..core.errors import BadInput, suggest
from ..engine.datasets import DatasetSpec
from ..engine.fingerprints import versions
from ..engine.options import Options
from ..engine.parameters import Settings, flat_settings
from ..engine.plan import make_plan
from ..report import markup
from ..report.reproduction import Section, blocks, reproduction_output, write_reproduction
from ..results.reproduction import Manifest
from ..store.outputs import new_or_given
from ..store.scratch import scratch
from . import deep_koa, edram, flawed_design, ntf, tpm_cnn
from .bench import Bench

if TYPE_CHECKING:
    import pandas as pd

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
    sections: Sequence[Section]
    ok: bool  # whether every method finished

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Each experiment's table, by the name of its CSV file."""
        import pandas as pd

        return {one.name: pd.DataFrame(one.rows) for one in self.sections}

    def __repr__(self) -> str:
        return markup.terminal([*self.opening, *(block for one in self.sections for block in blocks(one))])


def reproduce(
    paper: str,
    dataset: DatasetSpec | None = None,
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
    chosen, quick = PAPERS[paper], validated("--quick", bool, quick)
    options = Options(set=set, seed=seed, jobs=jobs, cache=cache)
    plan = make_plan(chosen.methods, chosen.dataset if dataset is None else dataset, options)
    (name, spec), *others = plan.datasets.items()
    if others:
        raise BadInput("harness reproduce takes one dataset. Run it once for each.")
    settings = {key: (chosen.quick.get(key, {}) if quick else {}) | own for key, own in plan.settings.items()}
    with new_or_given(out, reproduction_output) as folder, scratch() as private:
        bench = Bench(chosen, name, spec, settings, quick, options.seed, jobs, cache, private)
        sections = list(chosen.recipe(bench))
        manifest = Manifest(
            title=chosen.title,
            paper=paper,
            dataset=name,
            simulated=bench.simulated,
            quick=quick,
            seed=options.seed,
            set={
                key: Path(str(value)).name for key, value in flat_settings(set).items()
            },  # a path stays private
            versions=versions(),
        )
        opening = list(_opening(manifest, bench.failures))
        write_reproduction(folder, manifest, opening, sections)
    return Reproduction(folder, opening, sections, not bench.failures)


def _opening(manifest: Manifest, failures: dict[str, str]) -> Iterator[str]:
    if manifest.simulated:
        yield (
            f"The data is simulated ({manifest.dataset}), so this repeats the experiment and neither confirms nor "
            "refutes the paper's numbers."
        )
    else:
        yield (
            f"The data is {manifest.dataset}, not the paper's, so the paper's numbers are shown only for "
            "comparison. A cell is empty where it would give away a count of 1 to 10 patients."
        )
    if manifest.quick:
        yield "This is a quick run, cut down in every way: it shows the form of the results, not their size."
    changed = "".join(f", {key}={value}" for key, value in manifest.set.items())
    yield f"Written by harness reproduce {manifest.paper}, with seed {manifest.seed}{changed}."
    yield from (f"{method} failed, so its cells are empty: {error}" for method, error in failures.items())
