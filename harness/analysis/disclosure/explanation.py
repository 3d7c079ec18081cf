"""The published view of an explanation."""

from ...results.explanation import CodeLoss, Explained
from ..small_counts import is_small
from .records import rounded


def explanation_view(explained: Explained) -> Explained:
    def code(row: CodeLoss) -> CodeLoss:
        """A small cell hides the other cells and the ratio, from which it would follow."""
        cases, controls = row.cases or 0, row.controls or 0
        other_cases, other_controls = row.without or (0, 0)
        hidden = ["target"] * is_small(cases + other_cases, controls + other_controls)
        if is_small(
            cases, controls, other_cases, other_controls, *row.at_times_without or (), *row.discordant or ()
        ):
            hidden += ["cases", "controls", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]
        return row.but(
            **dict.fromkeys(
                ["without", "at_times_without", "discordant", *([] if explained.simulated else hidden)]
            )
        )

    view = explained.but(codes=list(map(code, explained.codes)), tested=None)
    if explained.simulated:
        return view
    if is_small(*explained.tested or ()):
        view = view.but(hidden=True, intact=None, codes=[], groups=[], demographics=[], periods=[])
    return rounded(view.but(tables=None))
