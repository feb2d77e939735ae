"""A text file, plain or compressed, as blocks of whole lines that threads can parse side by side."""

import codecs
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from harness.data.reading.formats._scanning import survey, unfilled, whole_rows
from harness.data.reading.limits import LONGEST_LINE
from harness.data.reading.wording import listed
from harness.errors import InputError

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

_BLOCK_BYTES = 1 << 20
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, pa.ArrowException)


@dataclass(frozen=True)
class Block:
    """UTF-8 that ends where a row does."""

    text: bytearray
    file: "TextFile"
    number: int
    is_ascii: bool
    may_have_quotes: bool
    may_have_returns: bool

    def place(self, line: int) -> str:
        """Names one of this block's lines, counted from 1. Lines are counted only now, to report an error."""
        earlier = sum(len(block.text.splitlines()) for block in islice(self.file.blocks(), self.number))
        return f"{self.file.path}, line {earlier + line}"

    def place_of_byte(self, position: int) -> str:
        return self.place(len((self.text[:position] + b".").splitlines()))

    def checked(self) -> bytearray:
        """The text, once it is known to be text."""
        try:
            if not self.is_ascii:
                self.text.decode()
        except UnicodeDecodeError as error:
            raise self.file.wrong_encoding(self.place_of_byte(error.start)) from None
        if self.number == 0 and 0 in self.text[:4]:
            raise self.file.wrong_encoding(self.place(1))
        return self.text


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    #: Given a separator, a line end inside a quoted field ends no row.
    separator: bytes = b""
    #: Each block costs a little for each column, so a wide table has larger ones.
    width: int = 1

    def blocks(self) -> Iterator[Block]:
        with opened(self.path) as stream:
            try:
                yield from self._cut(pa.transcoding_input_stream(stream, self.encoding, "utf-8"))
            except UnicodeError:
                raise self.wrong_encoding(str(self.path)) from None

    def first_block(self) -> Block:
        if (block := next(self.blocks(), None)) is None:
            raise InputError(f"{self.path} is empty.")
        return block

    def expected_rows(self, first: Block) -> int:
        """A little more than the file's lines, if it is not compressed and they are like the first."""
        sample = first.text[: 1 << 16]
        return int(1.1 * self.path.stat().st_size * (sample.count(b"\n") + 1) / len(sample))

    def wrong_encoding(self, place: str) -> InputError:
        return InputError(
            f"{place}: the text is not {self.encoding.upper()}. Set `encoding` to what it was saved in, "
            "such as cp1252 (Windows), latin-1 or utf-16."
        )

    def _cut(self, stream: Any) -> Iterator[Block]:
        rest, number, is_last = bytearray(stream.read(3).removeprefix(codecs.BOM_UTF8)), 0, False
        size = _BLOCK_BYTES * min(1 + self.width // 250, 16)
        while not is_last:
            # Doubling keeps the work on a very long line in proportion to it.
            text, length = unfilled(len(rest) + max(size, len(rest))), len(rest)
            text[:length] = rest
            while length < len(text) and (count := stream.readinto(memoryview(text)[length:])):
                length += count
            is_last = length < len(text)
            del text[length:]
            block = Block(text, self, number, *survey(text))
            if len(text) > LONGEST_LINE and not 0 < self._first_end(text) <= LONGEST_LINE:
                raise InputError(
                    f"{block.place(1)} is longer than {LONGEST_LINE >> 20} MiB, the limit for a line."
                )
            end = self._last_end(block, is_last)
            rest = text[end:]
            if end:
                del text[end:]
                yield block
                number += 1

    def _first_end(self, text: bytearray) -> int:
        return (text.find(b"\n") + 1) or (text.find(b"\r") + 1)

    def _last_end(self, block: Block, is_last: bool) -> int:
        text = block.text
        if not (self.separator and block.may_have_quotes):
            # A final \r may be half of a \r\n.
            return len(text) if is_last else (text.rfind(b"\n") + 1) or (text.rfind(b"\r", 0, -1) + 1)
        end, quote = whole_rows(text, self.separator[-1])
        if end < 0 or (quote >= 0 and (is_last or len(text) - quote > LONGEST_LINE)):
            raise InputError(
                f'{block.place_of_byte(quote)}: a field opens with a quote (") that is not closed.'
            )
        return len(text) if is_last else end


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file's bytes as an Arrow stream, decompressed if its name says so."""
    suffix = path.suffix.lower()
    try:
        with ExitStack() as stack:
            source: Any = path
            if suffix == ".zip":
                source = stack.enter_context(_only_member(stack.enter_context(zipfile.ZipFile(path)), path))
            elif suffix == ".xz":
                source = stack.enter_context(lzma.open(path))
            yield stack.enter_context(pa.input_stream(source, _ARROW_CODECS.get(suffix)))
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _only_member(archive: zipfile.ZipFile, path: Path) -> Any:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
    if len(names) != 1:
        raise InputError(f"{path} holds {listed(names) or 'nothing'}. Unpack it, and name the file to read.")
    return archive.open(names[0])
