"""SVD++ and timeSVD++."""

import harness
from harness_plugins.svdpp.plain import SVDpp
from harness_plugins.svdpp.timed import TimeSVDpp


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"svdpp": SVDpp, "timesvdpp": TimeSVDpp}
