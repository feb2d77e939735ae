"""Tells the kind of a file from its name and its first bytes, and opens it."""

import re
from pathlib import Path

from harness.data.reading.formats.blocks import opened
from harness.data.reading.formats.delimited import open_delimited
from harness.data.reading.formats.excel import open_excel
from harness.data.reading.formats.frames import open_parquet
from harness.data.reading.formats.json_rows import open_json
from harness.data.reading.formats.prize import open_prize
from harness.data.reading.options import Format, TableOptions
from harness.data.reading.table import Table
from harness.errors import InputError, suggest

_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".libfm", ".libsvm", ".svm", ".svmlight"), "libfm"),
}
_BY_START: dict[Format, str] = {
    "parquet": r"PAR1\x15",
    "json": r'\s*(\{\s*"|\[\s*[{\]])',
    "netflix": r"\d+: *[\r\n]",
    "libfm": r"(\s*#.*\n)*\s*[-+.\deE]+[ \t]+(qid:\S+\s+)?\d+:[-+.\deE]+(\s|$)",
}
_START_BYTES = 4096


def format_of(path: Path, options: TableOptions) -> Format:
    check_exists(path)
    if path.is_dir():
        return "netflix"
    if chosen := options.format or _BY_SUFFIX.get(path.suffix.lower()):
        return chosen
    start = _start(path, options)
    return next((kind for kind, pattern in _BY_START.items() if re.match(pattern, start)), "text")


def open_table(path: Path, options: TableOptions) -> Table:
    match format_of(path, options):
        case "parquet":
            return open_parquet(path)
        case "excel":
            return open_excel(path, options)
        case "json":
            return open_json(path, options, is_array=_start(path, options).lstrip().startswith("["))
        case "netflix":
            return open_prize(path, options.encoding)
        case "libfm":
            raise InputError(f"{path} is a libFM file, where a table was expected.")
    return open_delimited(path, options)


def check_exists(path: Path) -> None:
    try:
        path.stat()
    except FileNotFoundError:
        beside = [each.name for each in path.parent.glob("*")]
        hint = suggest(path.name, beside)
        raise InputError(f"{path} does not exist.{' ' + hint if hint.endswith('?') else ''}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not path.is_file() and not path.is_dir():
        raise InputError(
            f"{path} is a pipe or a device. Save its contents to a file, which can be read twice."
        )


def _start(path: Path, options: TableOptions) -> str:
    with opened(path) as stream:
        return stream.read(_START_BYTES).decode(options.encoding, "replace").removeprefix("\ufeff")
