"""Feature blocks: what a factorization machine, ours or a peer's, is told about each row."""

from harness_plugins.features.blocks import BLOCKS, Block, FeatureAlgorithm
from harness_plugins.features.design import Design
from harness_plugins.features.rows import RowBlocks

__all__ = ["BLOCKS", "Block", "Design", "FeatureAlgorithm", "RowBlocks"]
