"""`harness check`: tests a plugin against the contract."""

from dataclasses import dataclass

from ..core.errors import BadInput, suggest
from ..core.plugins import Dataset, Method, Metric
from ..engine.contract.rules import Finding
from ..engine.contract.trial import findings
from ..engine.parameters import Settings, checked, settings_by_name
from ..engine.plugin_files import read_plugin_files
from ..engine.registry import KINDS, Entry, load_registry
from ..report.markup import terminal
from .options import Plugins, plugin_paths


@dataclass(frozen=True, repr=False)
class Checked:
    """True if no rule failed, so a test can say `assert harness.check("mine")`."""

    kind: str
    name: str
    findings: list[Finding]

    @property
    def problems(self) -> list[str]:
        return [finding.detail for finding in self.findings if finding.status == "failed"]

    def __bool__(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = []
        for finding in self.findings:
            lines.append(
                f"{finding.status.upper() if finding.status == 'failed' else finding.status:8} {finding.rule}"
            )
            lines += [" " * 11 + line for line in terminal([finding.detail], width=89).splitlines()]
        return "\n".join(
            [*lines, "", f"The {self.kind} {self.name} {'keeps' if self else 'breaks'} the contract."]
        )


def check(
    name: str | Method | Dataset | Metric,
    *,
    plugin: Plugins = None,
    set: Settings = None,
    timeout: float = 300,
) -> Checked:
    """`name` is a registered method, dataset or metric, or the record itself. `timeout` is for each rule."""
    kind, entry = _find(name, plugin)
    record = entry.record
    given = settings_by_name(set, [record.name])[record.name]
    function = record.build if kind == "method" else record.load if kind == "dataset" else record.compute
    return Checked(kind, record.name, findings(kind, entry, checked(record.name, function, given), timeout))


def _find(name: str | Method | Dataset | Metric, plugin: Plugins) -> tuple[str, Entry]:
    for kind, record_type in KINDS.items():
        if isinstance(name, record_type):
            return kind, Entry(name, "Python", None)
    entries = load_registry(read_plugin_files(plugin_paths(plugin))).entries
    for kind, named in entries.items():
        if name in named:
            return kind, named[str(name)]
    names = [known for named in entries.values() for known in named]
    raise BadInput(
        f'Nothing is registered as "{name}". {suggest(str(name), names)} Install it, or add --plugin FILE.'
    )
