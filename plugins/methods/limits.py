"""Declarations that several methods share. An upper limit is there to catch a slip, far above any real use."""

from typing import Annotated

from pydantic import Field

Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]
ShareBelowOne = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0, le=10**9)]

# Rules and patterns
Items = Annotated[int, Field(ge=1, le=16)]
ChiSquare = Annotated[float, Field(ge=0, le=10**9)]

# Factorisations
Rank = Annotated[int, Field(ge=1, le=10_000)]
Starts = Annotated[int, Field(ge=1, le=1000)]

# Networks
Weeks = Annotated[int, Field(ge=6, le=2600)]  # the two pools need six
Filters = Annotated[int, Field(ge=1, le=1024)]
Units = Annotated[int, Field(ge=1, le=16_384)]
BatchSize = Annotated[int, Field(ge=1, le=65_536)]
Epochs = Annotated[int, Field(ge=1, le=10_000)]
Codes = Annotated[int, Field(ge=1, le=500_000)]
