"""The types of parameters that take a number, or "auto" for one worked out from the training rows."""

from typing import Annotated, Literal

from pydantic import Field

PositiveOrAuto = Annotated[float, Field(gt=0)] | Literal["auto"]
NonNegativeOrAuto = Annotated[float, Field(ge=0)] | Literal["auto"]
