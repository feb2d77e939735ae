"""Keeps users' text as text in Markdown, LaTeX, spreadsheets and file names."""

import re

from harness.report.formats import printable

# An underscore inside a word is never emphasis, and an @ inside one mentions nobody.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])[_@]|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^( *\d*)([-+]|(?<=\d)[.)])(?= |$)")

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "†": r"$^\dagger$",
        "≈": r"$\approx$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "–": "--",
    }
)


def markdown_text(text: object) -> str:
    """Safe in a heading, a paragraph, a list or a table cell of GitHub's Markdown."""
    return _LIST_MARKER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", printable(text)))


def markdown_block(text: str, language: str = "") -> str:
    """A fenced block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(printable, text.splitlines()), fence])


def latex_text(text: object) -> str:
    return printable(text).translate(_LATEX)


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def file_stem(text: str, taken: set[str]) -> str:
    """A short name that stays in its folder and differs from those `taken`, to which it is added."""
    stem = name = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:80] or "plot"
    copies = 1
    while name in taken:
        copies += 1
        name = f"{stem}-{copies}"
    taken.add(name)
    return name
