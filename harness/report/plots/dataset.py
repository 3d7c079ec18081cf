"""One dataset's methods as every plot shows them: a few in colour, and the rest in grey."""

from dataclasses import dataclass

from ...core.plugins import ranking_metric
from ...results.cohort import SubgroupResult
from ...results.figures import DatasetFigures
from ...results.summary import DatasetResult, MethodResult
from ..numbers import label
from .chart import COLOURS, INK, Look, subtitle

# Lines differ in dashes too, for print.
BEST = Look(COLOURS[0]), Look(COLOURS[1], dashes=(9, 4)), Look(COLOURS[2], dashes=(9, 4, 1, 4))
REFERENCE, OTHER = Look(INK, dashes=(3, 4)), Look("#8d97a3")


@dataclass(frozen=True)
class PlottedMethod:
    name: str
    result: MethodResult
    look: Look
    tag: str  # by which the page picks it out
    subgroups: dict[str, SubgroupResult]


class PlottedDataset:
    def __init__(self, result: DatasetResult, figures: DatasetFigures) -> None:
        self.result, self.figures, self.metric = result, figures, label(result.ranking_metric)
        self.subgroup_metric = label(ranking_metric(result.targets))
        self.methods: list[PlottedMethod] = []  # those that finished, best first
        looks = iter(BEST)
        for place, method in enumerate([] if result.hidden else result.finished):
            look = REFERENCE if method.name == result.reference else next(looks, OTHER)
            subgroups = figures.methods[method.name].subgroups if method.name in figures.methods else {}
            self.methods.append(PlottedMethod(method.name, method, look, f"m{place}", subgroups))
        self.subgroups = list(dict.fromkeys(name for one in self.methods for name in one.subgroups))
        self.with_curves = [
            one for one in self.methods if one.name in figures.methods and figures.methods[one.name].curves
        ]

    def subtitle(self, *, of_risk: bool = False) -> str:
        """What the data is. `of_risk`: the plot depends on how common the disease is."""
        facts = []
        if of_risk and self.result.at_sampled_ratio:
            facts.append("at the sampled ratio")
        elif of_risk and self.result.prevalence is not None:
            facts.append(f"at a prevalence of {self.result.prevalence:.3g}")
        return subtitle(self.result.name, self.result.simulated, *facts)
