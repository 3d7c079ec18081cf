"""`harness check`: tests a plugin against the contract."""

from dataclasses import dataclass

from ..core.declarations import validated
from ..core.errors import BadInput, suggest
from ..core.options import Seconds
from ..core.plugins import Dataset, Method, Metric
from ..engine.contract.rules import Finding
from ..engine.contract.trial import findings
from ..engine.parameters import Settings, checked, settings_by_name
from ..engine.plugin_files import Plugins, read_plugin_files
from ..engine.registry import Entry, load_registry
from ..report.markup import terminal


@dataclass(frozen=True, repr=False)
class Checked:
    """True if no rule failed, so a test can say `assert harness.check("mine")`."""

    kind: str
    name: str
    findings: list[Finding]
    isolated: bool = True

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
        lines += (
            [] if self.isolated else ["", "Under --debug one process ran every fit, so none was isolated."]
        )
        return "\n".join(
            [*lines, "", f"The {self.kind} {self.name} {'keeps' if self else 'breaks'} the contract."]
        )


def check(
    name: str | Method | Dataset | Metric,
    *,
    plugin: Plugins = None,
    set: Settings = None,
    timeout: float = 300,
    debug: bool = False,
) -> Checked:
    """`name` is a registered method, dataset or metric, or the record itself. `timeout` is for each rule."""
    timeout, debug = validated("--timeout", Seconds, timeout), validated("--debug", bool, debug)
    entry = _find(name, plugin)
    kind, record = entry.ref.kind, entry.record
    parameters = checked(record.name, entry.function, settings_by_name(set, [record.name])[record.name])
    return Checked(kind, record.name, findings(entry, parameters, timeout, debug), not debug)


def _find(name: str | Method | Dataset | Metric, plugin: Plugins) -> Entry:
    if isinstance(name, Method | Dataset | Metric):
        return Entry.from_python(name)
    entries = load_registry(read_plugin_files(plugin)).entries
    for named in entries.values():
        if name in named:
            return named[name]
    names = [known for named in entries.values() for known in named]
    raise BadInput(
        f'Nothing is registered as "{name}". {suggest(str(name), names)} Install it, or add --plugin FILE.'
    )
