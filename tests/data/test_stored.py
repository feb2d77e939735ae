import gc
import weakref

import numpy as np

from harness.data.stored import pack


def test_what_was_packed_is_freed_without_a_collection():
    array = np.zeros(3)
    reference = weakref.ref(array)
    gc.disable()
    try:
        assert pack([array, array])[0] == [{"array": 0}, {"array": 0}]
        del array
        assert reference() is None
    finally:
        gc.enable()
