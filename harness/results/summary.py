"""What a run came to. `analysis.disclosure` turns the exact summary into the published one."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from ..core.cohort import Window
from ..core.plugins import Scores
from .cohort import CohortResult, Group, Part, Size
from .experiment import Experiment
from .migrations import summary_from_1, summary_from_2
from .record import Document, Interval, Record

HIDDEN = "hidden"
MOST_FEATURED = 3

Cells = tuple[float, float, float, float]  # cases flagged and not flagged, then controls flagged and not
Verdict = Literal["better", "worse", "no worse", "no evidence"]


class MetricResult(Record):
    mean: float | None = None
    sd: float | None = None
    ci: Interval | None = None
    folds: list[float | None] | None = None
    higher_is_better: bool = True
    ideal: float | None = None  # the best value, where neither higher nor lower is better
    uses_decisions: bool = False  # so it tells of the four cells
    hidden: bool = False  # withheld, rather than undefined


class Difference(Record):
    """In the ranking metric, from the reference."""

    difference: float | None
    ci: Interval | None
    p: float | None  # Holm-adjusted
    p_unadjusted: float | None
    test: str
    verdict: Verdict
    mcnemar_p: float | None = None
    p_no_worse: float | None = None  # Holm-adjusted; only with a margin
    detectable: float | None = None  # the smallest true difference that the run had an 80 % chance to find


class MethodCounts(Record):
    """What a method's figures rest on. A patient's rows share a count of one. Never published."""

    cells: list[list[Cells]] = []  # one target: for each repeat, for each fold
    two_scores: list[Cells] = []  # if there are only two scores: for each repeat, with the higher as the flag
    discordant: list[float] = []  # of controls and cases: flagged by the reference alone, and by it alone
    found: list[list[float]] = []  # several targets: for each repeat, new diseases in the top 0, 1, ... all


class MethodResult(Record):
    name: str
    status: Literal["ok", "failed", "timeout"]
    error: str | None = None
    exception: str | None = None  # its class, if the message is a library's and so may quote the data
    cached: bool = False
    tuned: bool = False
    scores: Scores = "rank"  # which are rescaled to give probabilities
    notes: list[str] = []
    parameters: list[dict[str, JsonValue]] = []  # for each fold
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    peak_memory_mb: int | None = None
    metrics: dict[str, MetricResult] = {}
    versus_reference: Difference | None = None
    counts: MethodCounts | None = None

    @property
    def seconds(self) -> float:
        """To fit and predict one fold."""
        return (self.fit_seconds or 0) + (self.predict_seconds or 0)

    def value(self, metric: str) -> float | None:
        return self.metrics[metric].mean if metric in self.metrics else None


class RunWarning(Record):
    text: str
    wording: str = Field(default="", exclude=True)  # the text without what it quotes


class DatasetCounts(Record):
    """The patients that a dataset's figures rest on. Never published."""

    tested: tuple[int, int]  # cases and controls, each patient once
    trained: tuple[int, int]  # the same, where one model was fitted; or else of the whole cohort
    targets: list[list[int]]  # each one's cases and controls, in each cohort
    with_several_diseases: int  # that are new, among those tested


class DatasetResult(CohortResult):
    name: str
    simulated: bool
    external: CohortResult | None
    targets: int
    splits: int
    ceiling: dict[str, float | None] | None
    reference: str
    ranking_metric: str
    higher_is_better: bool = True
    at_sampled_ratio: bool
    prevalence: float | None
    target_names: list[str | None]
    window: Window
    digest: str
    methods: list[MethodResult]  # best first, and failures last
    parts: dict[Part, Size] = {}  # with several folds, their mean
    subgroups: list[Group] = []  # of those tested
    by_target: list[Group] = []  # the same, where there are several
    warnings: list[RunWarning] = []
    hidden: bool = False  # the test set is too small for any figure, so `methods` are in order of name
    counts: DatasetCounts | None = None

    @property
    def finished(self) -> list[MethodResult]:
        return [method for method in self.methods if method.status == "ok"]

    @property
    def unshown(self) -> set[str]:
        """The methods whose ranking metric is withheld."""
        return {one.name for one in self.finished if one.metrics[self.ranking_metric].hidden}

    @property
    def featured(self) -> list[str]:
        ranked = [] if self.hidden else [one.name for one in self.finished if one.name not in self.unshown]
        return featured(ranked, self.reference)

    @property
    def timed(self) -> list[MethodResult]:
        """Those that finished here, and not elsewhere."""
        return [method for method in self.methods if method.fit_seconds is not None]


def featured(ranked: Sequence[str], reference: str) -> list[str]:
    """The methods that are shown in most detail: the reference and the best of the others, in their order."""
    others = [name for name in ranked if name != reference][:MOST_FEATURED]
    return [name for name in ranked if name == reference or name in others]


class Rank(Record):
    name: str
    mean_rank: float
    ranks: dict[str, float]  # by dataset


class Friedman(Record):
    """Whether the methods rank alike over the datasets."""

    statistic: float
    p: float
    critical_difference: float  # Nemenyi's, between two mean ranks


class Summary(Document):
    WHAT: ClassVar[str] = "a run's summary"

    format: int = 3
    folder: str = ""
    seed: int
    of_version_1: bool = Field(default=False, exclude=True)  # which withheld less
    isolated: bool = True  # False under --debug, where one process ran every fold
    datasets: list[DatasetResult]
    ranks: list[Rank] | None  # over the datasets whose figures are all there, if those are several
    friedman: Friedman | None = None
    warnings: list[RunWarning] = []  # that belong to no one dataset
    settings: Experiment
    versions: dict[str, str]

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        for migrate in (summary_from_1, summary_from_2)[content["format"] - 1 :]:
            content = migrate(content)
        return content

    def failures(self, method: str) -> int:
        """On how many datasets it did not finish."""
        return sum(one.name == method and one.status != "ok" for own in self.datasets for one in own.methods)

    @property
    def ok(self) -> bool:
        return all(method.status == "ok" for dataset in self.datasets for method in dataset.methods)
