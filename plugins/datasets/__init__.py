"""The built-in datasets."""

from harness import Dataset, hookimpl

from .. import declared


@hookimpl
def harness_datasets() -> list[Dataset]:
    return declared(__name__, Dataset)
