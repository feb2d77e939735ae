"""Fonts, and the room that text takes."""

import bisect
from functools import cache
from pathlib import Path

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from harness.report.formats import printable

#: It comes with matplotlib, and is wider than the fonts that a browser puts in its place.
FAMILY = "DejaVu Sans"
SIZE = 11.5
LINE = 15


def font_for(text: str, size: float = SIZE, bold: bool = False) -> FontProperties:
    """With installed fonts behind the usual one for any script that it lacks."""
    fallbacks = {family for letter in text if not letter.isascii() and (family := _family_with(letter))}
    return _font((FAMILY, *sorted(fallbacks - {FAMILY})), size, bold)


@cache
def _font(families: tuple[str, ...], size: float, bold: bool) -> FontProperties:
    return FontProperties(family=list(families), size=size, weight="bold" if bold else "normal")


@cache
def _family_with(letter: str) -> str | None:
    if get_font(findfont(FAMILY)).get_char_index(ord(letter)):
        return FAMILY
    return next((family for family, letters in _installed().items() if ord(letter) in letters), None)


@cache
def _installed() -> dict[str, set[int]]:
    # The last-resort font claims every letter, and draws a box for each.
    fonts = (font for font in fontManager.ttflist if not font.name.startswith("Last Resort"))
    files = {font.name: font.fname for font in fonts if Path(font.fname).exists()}
    return {family: set(get_font(file).get_charmap()) for family, file in sorted(files.items())}


@cache
def text_width(text: str, size: float = SIZE, bold: bool = False) -> float:
    return text_to_path.get_text_width_height_descent(text, font_for(text, size, bold), ismath=False)[0]


def shortened(text: str, width: float, size: float = SIZE, bold: bool = False) -> str:
    """One printable line that fits. The middle goes first, since labels tend to differ at their ends."""
    text = printable(text)
    if text_width(text, size, bold) <= width:
        return text

    def keeping(letters: int) -> str:
        return f"{text[: (letters + 1) // 2]}…{text[len(text) - letters // 2 :]}"

    lengths = range(1, min(len(text), 200))
    return keeping(bisect.bisect(lengths, width, key=lambda kept: text_width(keeping(kept), size, bold)))
