"""The names of the blocks, what each needs from the data, and the parameter that chooses them."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, get_args

from pydantic import field_validator

import harness
from harness.errors import suggest
from harness.plugin.needs import Need, unmet_need

Block = Literal[
    "user", "item", "rated_items", "raters", "attributes", "day", "months", "last_item", "context"
]
BLOCKS: tuple[Block, ...] = get_args(Block)

_NEEDS: dict[Block, tuple[Need, ...]] = {
    "day": ("times",),
    "months": ("times",),
    "last_item": ("ids", "times"),
    "context": (),
}


def _lack(block: Block, train: harness.Ratings) -> str | None:
    catalog = train.catalog
    if block == "context" and train.features is None:
        return "it needs context columns, and the data has none"
    if block == "attributes" and catalog.user_features is None and catalog.item_features is None:
        return "it needs a table of user or item attributes, and the data has none"
    return unmet_need(_NEEDS.get(block, ("ids",)), train)


class FeatureAlgorithm(harness.Algorithm):
    """An algorithm over feature blocks. It starts with `Design.of(train, self.blocks(train), runtime)`."""

    needs: ClassVar[tuple[Need, ...]] = ("ratings",)
    requires: ClassVar[tuple[str, ...]] = ("scipy.sparse",)

    features: Literal["auto"] | list[Block] = harness.parameter(
        "auto",
        f"The feature blocks: a list from {', '.join(BLOCKS)}. 'auto' picks from those that the data has.",
    )

    @field_validator("features", mode="before")
    @classmethod
    def _check_blocks(cls, given: Any) -> Any:
        if given == "auto":
            return given
        names = list(given) if isinstance(given, list | tuple) else [given]
        if not names:
            raise ValueError("name at least one feature block")
        for name in names:
            if name not in BLOCKS:
                raise ValueError(f"unknown feature block '{name}'. {suggest(name, BLOCKS)}")
        return names

    def auto_blocks(self, train: harness.Ratings) -> Iterable[Block]:
        """What 'auto' asks for. Blocks that the data lacks are then left out."""
        return ("user", "item", "attributes", "context")

    def blocks(self, train: harness.Ratings) -> tuple[Block, ...]:
        """The blocks in use, in the order of BLOCKS."""
        wanted = set(self.auto_blocks(train) if self.features == "auto" else self.features)
        return tuple(block for block in BLOCKS if block in wanted and not _lack(block, train))

    def refusal(self, train: harness.Ratings) -> str | None:
        for block in () if self.features == "auto" else self.features:
            if lack := _lack(block, train):
                return f"it cannot use the feature block '{block}': {lack}"
        if not self.blocks(train):
            return "it needs ids or features, and the data has neither"
        return super().refusal(train)
