from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

from harness import BadInput
from harness.engine.parameters import check_grid, checked, flat_settings, restored

if TYPE_CHECKING:
    from harness import Model


def build(
    seed, rank: int = 1, gap: float | None = 0.2, loss: Literal["kl", "1"] = "kl", code: str = "", bare=False
):
    pass


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("rank", "20", 20),
        ("rank", "1e3", 1000),
        ("gap", ".5", 0.5),
        ("gap", "None", None),
        ("loss", "1", "1"),
        ("code", "585", "585"),
        ("code", "none", "none"),
        ("bare", "True", True),
        ("bare", "0", False),
    ],
)
def test_a_setting_takes_its_parameters_type(key, text, value):
    result = checked("m", build, {key: text})[key]
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("key", "text"), [("rank", "2.5"), ("rank", "true"), ("gap", "nan"), ("loss", "l2"), ("bare", "7")]
)
def test_a_setting_of_the_wrong_type_is_refused(key, text):
    with pytest.raises(BadInput, match=f'm.{key}: "{text}"'):
        checked("m", build, {key: text})


def limited(
    seed,
    weeks: Annotated[int, Field(ge=6, le=2600)] = 131,
    share: Annotated[float, Field(gt=0, lt=1)] | None = None,
    widths: tuple[Annotated[int, Field(le=9)], ...] = (1,),
    folder: Path = Path(),
    anything=None,
    depth=3,
):
    pass


@pytest.mark.parametrize(("key", "value"), [("weeks", 6), ("weeks", 2600), ("share", 0.5), ("share", None)])
def test_a_value_at_or_within_its_limits_is_taken(key, value):
    assert checked("m", limited, {key: str(value)}) == checked("m", limited, {key: value}) == {key: value}


@pytest.mark.parametrize(
    ("key", "value", "limits"),
    [
        *(("weeks", value, "from 6 to 2,600") for value in (5, "2601", "1e9", "1e30", 10**40)),
        *(("share", value, "above 0 and below 1") for value in ("0", 1, "NaN", "inf")),
    ],
)
def test_a_value_outside_its_limits_is_refused_with_its_name_and_limits(key, value, limits):
    with pytest.raises(BadInput) as refusal:
        checked("m", limited, {key: value})
    assert str(refusal.value) == f'--set m.{key}: "{value}" will not do. It must be {limits}.'


def test_an_annotation_for_type_checkers_alone_does_not_hide_limits():
    def build(seed, rank: "Annotated[int, Field(le=5)]" = 1, inner: "Model | None" = None) -> "Model":
        pass

    with pytest.raises(BadInput, match="at most 5"):
        checked("m", build, {"rank": "6"})


@pytest.mark.parametrize(
    ("function", "key", "value"),
    [
        (build, "rank", True),
        (build, "gap", np.True_),
        (build, "bare", 30),
        (build, "bare", 1),
        (limited, "widths", [2, True]),
    ],
)
def test_from_python_true_is_no_number_and_no_number_is_true(function, key, value):
    with pytest.raises(BadInput, match=f"m.{key}"):
        checked("m", function, {key: value})


@pytest.mark.parametrize("key", ["weeks", "anything"])
@pytest.mark.parametrize(
    "value",
    ["9" * 5000, "9" * 4000, 10**5000, [10**5000], "[" * 100_000, "[" * 300 + "]" * 300],
    ids=["5,000 digits", "4,000 digits", "an int", "an int in a list", "very deep", "deep"],
)
def test_an_outsize_value_gets_one_short_line(key, value):
    for read in (lambda: checked("m", limited, {key: value}), lambda: flat_settings({f"m.{key}": value})):
        with pytest.raises(BadInput, match=rf"^--set m\.{key}: the value has .{{,80}}$"):
            read()


def test_a_long_value_is_cut_short_in_the_message():
    with pytest.raises(BadInput, match=r"^.{,200}$"):
        checked("m", limited, {"weeks": "many\n" * 1000})


def test_a_key_may_be_repeated_only_with_the_same_value():
    assert flat_settings(["m.rank=2", "m.rank = 2"]) == {"m.rank": "2"}
    with pytest.raises(BadInput, match=r'm\.rank is given twice, as "2" and "3"'):
        flat_settings(["m.rank=2", "m.gap=1", "m.rank=3"])


def test_saved_values_get_their_types_back_and_no_others():
    saved = {"widths": [1, 2], "folder": "data", "anything": "5", "depth": "auto", "share": None}
    assert restored(limited, saved) == saved | {"widths": (1, 2), "folder": Path("data")}


@pytest.mark.parametrize(
    ("key", "value"), [("weeks", 10**6), ("weeks", "1000000"), ("weeks", None), ("widths", [10])]
)
def test_saved_values_and_grids_are_held_to_the_limits(key, value):
    with pytest.raises(BadInput, match=f"The saved model's {key}: "):
        restored(limited, {key: value})
    with pytest.raises(BadInput, match=f"The grid of m, at {key}: "):
        check_grid("m", limited, {key: [value]})


def test_a_grid_may_hold_another_type_where_no_limit_is_declared():
    check_grid("m", limited, {"depth": [3, None, "auto"], "weeks": np.arange(6, 9)})


@pytest.mark.parametrize(
    ("grid", "message"), [({"week": [6]}, 'names "week"'), ({"weeks": 6}, "a list of values")]
)
def test_a_grid_of_the_wrong_shape_is_refused(grid, message):
    with pytest.raises(BadInput, match=message):
        check_grid("m", limited, grid)
