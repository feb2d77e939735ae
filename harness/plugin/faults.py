"""An exception from a plugin, put in words for its author."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import InputError, ModelError


def described(error: BaseException) -> str:
    """The cause on one line, and then the frames outside the harness's own code."""
    if isinstance(error, InputError | ModelError):
        cause, error = str(error), error.__cause__ or error
    else:
        cause = f"{type(error).__name__}: {error}"
    core = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(core)]
    return "\n".join([cause, "".join(traceback.format_list(outside[-10:]))]).strip()


@contextmanager
def plugin_faults() -> Iterator[None]:
    """Turns whatever a plugin raises into a ModelError."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(described(error)) from error
