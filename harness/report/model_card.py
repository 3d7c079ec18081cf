"""A saved model in words and tables."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from ..core.lists import first_few
from ..results.model_card import Bound, Equation, Input, ModelCard, TargetCard
from . import markup
from .markup import Block, Heading, Table

CardFormat = Literal["table", "json", "markdown"]

NO_RISK = "It gives no risk, since it was trained at a sampled ratio of cases to controls."
HOW_TO_READ = (
    "A record is one code on one day of the history. A value is in the unit of the training data, and each is "
    "clipped before the last, mean, lowest or highest is taken."
)


def render_card(card: ModelCard, form: CardFormat) -> str:
    if form == "json":
        return card.text()
    return markup.terminal(_blocks(card), 140) if form == "table" else markup.markdown(_blocks(card))


def _blocks(card: ModelCard) -> Iterator[Block]:
    yield Heading(card.question.title or card.method + ", trained on simulated data" * card.simulated)
    yield Table("", ["about", "this model"], [row for row in _facts(card) if row[1]], (0, 1))
    yield from (f"Note: {note}" for note in card.notes)
    for target in card.targets:
        if len(card.targets) > 1:
            yield Heading(target.name)
        yield from _target(card, target)
    if any(target.equation for target in card.targets):
        yield HOW_TO_READ


def _facts(card: ModelCard) -> Iterator[list[str]]:
    question, study = card.question, card.study or {}
    outcomes = ", ".join(
        f"{one.name} ({first_few(one.codes)})" if one.codes else one.name for one in card.targets
    )
    days = f"within {card.horizon_days:,} day{'s' * (card.horizon_days > 1)}" if card.horizon_days else ""
    period = days + f" after a gap of {card.gap_days:,} days" * bool(card.gap_days)
    ages = f"ages {card.ages[0]} to {card.ages[1]}, as in training" if card.ages else ""
    codes = ", ".join(f"{count:,} {kind}" for kind, count in card.codes.items())
    history = f"the last {card.history_days:,} days" if card.history_days else "the whole history"
    yield ["predicts", f"{question.outcome or outcomes} {question.period or period}".strip()]
    yield ["for", "; ".join(filter(None, [question.population, ages])) or "not recorded"]
    yield ["at", question.cutoff]
    yield ["from", f"age, sex and {history}; training saw {codes or 'no'} codes"]
    yield ["method", ", ".join([card.method, *_settings(card.parameters)])]
    yield ["trained on", "simulated data" if card.simulated else "real patients"]
    yield from ([f"[{section}]", ", ".join(_settings(own))] for section, own in study.items())


def _settings(values: dict[str, object]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


def _target(card: ModelCard, target: TargetCard) -> Iterator[Block]:
    if line := target.calibration:
        slope = "" if line.slope == 1 else f"{_figure(line.slope)} * "
        shift = f" {'-' if line.intercept < 0 else '+'} {_figure(abs(line.intercept))}" * bool(line.intercept)
        yield f"risk = 1 / (1 + exp(-({slope}score{shift})))"
    else:
        yield "risk = score" if card.gives_risk else NO_RISK
    if target.decision_above is not None:
        yield f"The decision is 1 where the score is above {_figure(target.decision_above)}."
    if target.equation:
        yield from _equation(target.equation)
    else:
        yield f"{card.method} gives no equation or rules for its score. harness explain shows what it relies on."


def _equation(equation: Equation) -> Iterator[Block]:
    parts = ["each term times its coefficient"] * bool(equation.terms)
    parts += ["the points of each rule that holds"] * bool(equation.rules)
    yield " + ".join([f"score = {_figure(equation.intercept)}", *parts])
    if equation.note:
        yield equation.note
    if equation.terms:
        rows = [[*_about(term), _figure(term.coefficient), *_limits(term)] for term in equation.terms]
        yield _table("Terms", ["term", "name", "measure", "coefficient", "if missing", "clipped to"], rows)
    if equation.rules:
        rows = [
            [" and ".join(map(_bound, rule.when)) or "always", _figure(rule.points), _figure(rule.confidence)]
            for rule in equation.rules
        ]
        yield _table("Rules", ["when", "points", "confidence"], rows)
        used = sorted({(*_about(bound), *_limits(bound)) for rule in equation.rules for bound in rule.when})
        if used:
            yield _table("What the rules read", ["term", "name", "measure", "if missing", "clipped to"], used)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Without its empty columns."""
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    names, *cells = ([row[place] for place in kept] for row in (header, *rows))
    text = [place for place, name in enumerate(names) if name in ("term", "name", "measure", "when")]
    return Table(title, names, cells, text)


def _about(one: Input) -> list[str]:
    return [one.of, one.name or "", one.measure]


def _limits(one: Input) -> list[str]:
    return [_figure(one.missing), "" if one.low is None else f"{_figure(one.low)} to {_figure(one.high)}"]


def _bound(bound: Bound) -> str:
    above, at_most = (
        "" if edge is None else f"{sign} {_figure(edge)}"
        for sign, edge in ((">", bound.above), ("<=", bound.at_most))
    )
    return f"{bound.of} ({bound.measure}) {', '.join(filter(None, [above, at_most]))}"


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.7g}"
