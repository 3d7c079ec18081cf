"""What a run came to. `analysis.disclosure` turns the exact summary into the published one."""

from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue

from ..core.cohort import Window
from ..core.plugins import Scores
from .experiment import Experiment
from .migrations import summary_from_1
from .record import Document, Interval, Record

HIDDEN = "hidden"

Cells = tuple[int, int, int, int]  # cases flagged and not flagged, then controls flagged and not flagged
Verdict = Literal["better", "worse", "no worse", "no evidence"]


class MetricResult(Record):
    mean: float | None = None
    sd: float | None = None
    ci: Interval | None = None
    folds: list[float | None] | None = None
    higher_is_better: bool = True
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


class MethodCounts(Record):
    """What a method's figures rest on. Never published."""

    cells: list[list[Cells]] = []  # one target: for each repeat, for each fold
    two_scores: list[Cells] = []  # if there are only two scores: for each repeat, with the higher as the flag
    discordant: list[
        int
    ] = []  # of the controls and the cases: flagged by the reference alone, and by it alone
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


class Size(Record):
    patients: int | None
    cases: int | None


class LeftOut(Record):
    reason: str
    patients: int | None
    records: int | None
    rows: int | None = 0
    touched: int = Field(default=0, exclude=True)


class Characteristic(Record):
    """A row of Table 1."""

    characteristic: str
    cases: str
    controls: str
    standardised_difference: float | None
    kind: Literal["size", "sex", "measure"] = "measure"
    counts: tuple[int, int] | None = None  # of the cases and controls that it describes; never published


class DatasetCounts(Record):
    """What a dataset's figures rest on. Never published."""

    tested: tuple[int, int]  # cases and controls, each patient once
    targets: list[list[int]]  # each one's cases and controls, in each cohort
    on_outcome: bool  # the cases follow from the patients and the design's ratio


class DatasetResult(Size):
    name: str
    simulated: bool
    external: Size | None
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
    notes: list[str]
    methods: list[MethodResult]  # best first, and failures last
    attrition: list[LeftOut]
    table_one: list[Characteristic]
    hidden: bool = False  # the test set is too small for any figure, so `methods` are in order of name
    counts: DatasetCounts | None = None

    @property
    def finished(self) -> list[MethodResult]:
        return [method for method in self.methods if method.status == "ok"]

    @property
    def timed(self) -> list[MethodResult]:
        """Those that finished here, and not elsewhere."""
        return [method for method in self.methods if method.fit_seconds is not None]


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

    format: int = 2
    folder: str = ""
    seed: int
    of_version_1: bool = Field(default=False, exclude=True)  # which withheld less
    isolated: bool = True  # False under --debug, where one process ran every fold
    datasets: list[DatasetResult]
    ranks: list[Rank] | None  # over the datasets whose figures are all there, if those are several
    friedman: Friedman | None = None
    settings: Experiment
    versions: dict[str, str]

    @classmethod
    def migrated(cls, content: dict[str, Any]) -> dict[str, Any]:
        return summary_from_1(content) if content["format"] == 1 else content

    @property
    def ok(self) -> bool:
        return all(method.status == "ok" for dataset in self.datasets for method in dataset.methods)
