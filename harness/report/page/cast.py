"""One dataset's methods as every plot shows them: a few in colour, and the rest in grey."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..leaderboards import finished, label
from .svg import Plot, shortened

Json = dict[str, Any]

COLOURS = ("first", "second", "third")  # the best methods other than the reference


@dataclass(frozen=True)
class Member:
    name: str
    place: int
    role: str  # one of COLOURS, "reference" or "other"
    row: Json  # of the summary
    score: Json  # its ranking metric
    curves: Json
    subgroups: Json

    @property
    def style(self) -> str:
        return f"{self.role} m{self.place}"


@dataclass(frozen=True)
class Cast:
    dataset: Json
    figures: Json

    @cached_property
    def members(self) -> list[Member]:
        """The methods that finished, best first."""
        members, colours = [], iter(COLOURS)
        for place, row in enumerate(finished(self.dataset)):
            role = "reference" if row["name"] == self.dataset["reference"] else next(colours, "other")
            score, drawn = (
                row["metrics"][self.dataset["ranking_metric"]],
                self.figures["methods"][row["name"]],
            )
            members.append(Member(row["name"], place, role, row, score, drawn["curves"], drawn["subgroups"]))
        return members

    @property
    def featured(self) -> list[Member]:
        return [member for member in self.members if member.role != "other"]

    @property
    def scored(self) -> list[Member]:
        return [member for member in self.members if member.score["mean"] is not None]

    @property
    def metric(self) -> str:
        return label(self.dataset["ranking_metric"])

    def plot(self, title: str, *, of_risk: bool = False) -> Plot:
        """A plot that says what its data is. `of_risk`: it depends on how common the disease is."""
        facts = [shortened(self.dataset["name"])]
        if self.dataset["simulated"]:
            facts.append("simulated data")
        if of_risk and self.dataset["at_sampled_ratio"]:
            facts.append("at the sampled ratio")
        elif of_risk and self.dataset["prevalence"] is not None:
            facts.append(f"at a prevalence of {self.dataset['prevalence']:.3g}")
        return Plot(title, " · ".join(facts))
