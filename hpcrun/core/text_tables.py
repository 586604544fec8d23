"""The one reader of text tables that users bring: noise curves, envelopes, injections and posteriors.

It takes commas, semicolons, tabs or spaces, decimal commas, quotes, titles, comments and blank rows. The
header is optional, and may be the last comment above the numbers.
"""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hpcrun.core.errors import InputError

LARGEST_FILE_BYTES = 500_000_000

_COMMENT = re.compile(r'[ \t"]*(#(?!N/A|NAME\?|[A-Z/0]+!)|%|//)')  # a spreadsheet's #DIV/0! is a cell
_LEAD_LINES = 200  # the numbers start within so many lines that are not comments
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")

Parser = Callable[[str], float]
Line = tuple[int, str]


@dataclass(frozen=True)
class Table:
    """A table's cells, by column.

    ``names`` are in lower case with underscores for spaces, and empty without a header. ``lines`` has each
    row's line in the file. ``preamble`` has the comments and titles above the first row, as written.
    """

    path: str
    names: tuple[str, ...]
    cells: tuple[Sequence[str], ...]
    lines: Sequence[int]
    preamble: tuple[str, ...]
    header_line: int
    parse: Parser = float

    def text(self, column: str | int) -> Sequence[str]:
        """A column's cells, by its name or its index."""
        if isinstance(column, str) and column not in self.names:
            raise InputError(f"{self.path}: no column is named {column}")
        return self.cells[self.names.index(column) if isinstance(column, str) else column]

    def column(self, column: str | int) -> np.ndarray:
        """A column's numbers. NaN and infinity pass; any other cell is an InputError with its line."""
        cells = self.text(column)
        try:
            return np.array([self.parse(cell) for cell in cells], dtype=float)
        except ValueError:
            row = next(row for row, cell in enumerate(cells) if not _is_number(cell, self.parse))
        label = column if isinstance(column, str) else self.names[column] if self.names else column + 1
        cause = f"holds {cells[row][:40]!r}, which is not a number" if cells[row] else "is empty"
        raise InputError(f"{self.path}:{self.lines[row]}: column {label} {cause}")

    def numbers(self) -> np.ndarray:
        """All cells, with the shape (rows, columns)."""
        return np.column_stack([self.column(index) for index in range(len(self.cells))])

    def narrowed(self, *starts: tuple[str, ...]) -> "Table":
        """One column for each of ``starts``, found by how its name starts; all, if the names do not tell."""
        found = [[index for index, name in enumerate(self.names) if name.startswith(s)] for s in starts]
        if any(len(indices) != 1 for indices in found):
            return self
        names, cells = zip(*((self.names[index], self.cells[index]) for (index,) in found), strict=True)
        return replace(self, names=names, cells=cells)

    def named_numbers(self) -> dict[str, np.ndarray]:
        """The named columns, but for those that hold no number at all."""
        if not self.names:
            message = f"no header above this line names each of the {len(self.cells)} columns"
            raise InputError(f"{self.path}:{self.lines[0]}: {message}")
        return {
            name: self.column(name)
            for name in self.names
            if name and any(_is_number(cell, self.parse) for cell in self.text(name))
        }


def read_text(path: str | Path) -> str:
    """A user's text file, without its byte-order mark and with plain line ends."""
    try:
        if Path(path).stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"{path}: a text file may have {LARGEST_FILE_BYTES // 10**6} MB at most")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_table(path: str | Path, parse: Parser = float) -> Table:
    """Read a table. ``parse`` turns a cell into a number, or raises ValueError."""
    content: list[Line] = []
    comments: list[Line] = []
    for number, line in enumerate(read_text(path).replace("\N{MINUS SIGN}", "-").split("\n"), 1):
        if _COMMENT.match(line):
            comments.append((number, line))
        elif line.strip(' \t,;"\N{NO-BREAK SPACE}'):
            content.append((number, line if '"' in line else line.partition(" # ")[0]))
    separator, start = _layout(content[:_LEAD_LINES], parse, path)
    lines = [number for number, _ in content[start:]]
    rows = [_split(line, separator) for _, line in content[start:]]
    above = [(number, line) for number, line in comments if number < lines[0]]
    header_line, names = _header(content[:start], above, separator, len(rows[0]), parse)
    width = len(names) or len(rows[0])
    for number, row in zip(lines, rows, strict=True):
        if len(row) > width or (len(row) < width and not (names and separator)):
            raise InputError(
                f"{path}:{number}: this row has {len(row)} columns, and line {header_line or lines[0]} has "
                f"{width}; start a line with # if it is a comment"
            )
        row += [""] * (width - len(row))
    cells = list(zip(*rows, strict=True))
    kept = [index for index in range(width) if any(cells[index]) or (names and names[index])]
    names = tuple(names[index] for index in kept if names)
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{path}:{header_line}: two columns are named {name}")
    columns = _with_decimal_points([cells[index] for index in kept], lines, path)
    preamble = tuple(line for _, line in sorted(above + content[:start]))
    return Table(str(path), names, columns, lines, preamble, header_line, parse)


def _is_number(cell: str, parse: Parser) -> bool:
    try:
        parse(cell)
    except ValueError:
        return False
    return True


def _numeric(cells: Sequence[str], parse: Parser) -> list[bool]:
    return [_is_number(cell, parse) or bool(_DECIMAL_COMMA.fullmatch(cell)) for cell in cells]


def _split(line: str, separator: str | None) -> list[str]:
    """A line's cells, up to the last that is not empty. No separator stands for any white space."""
    if '"' in line:
        text = line if separator else " ".join(line.split())
        cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    if separator:
        cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _layout(lead: Sequence[Line], parse: Parser, path: str | Path) -> tuple[str | None, int]:
    """The separator, read off a late line with numbers, and the index of the first line like that one.

    A line that may be a damaged row counts as a row, so that it is refused and not taken for a title.
    """
    lines = [line for _, line in lead]
    for probe in reversed(lines):
        separator = _separator(probe, parse)
        if any(numeric := _numeric(_split(probe, separator), parse)):
            break
    else:
        raise InputError(f"{path}: found no row of numbers, apart by commas, semicolons, tabs or spaces")
    if separator == "\t" and any("\t" not in line and _spaced_numbers(line, parse) for line in lines):
        separator = None

    def is_row(line: str) -> bool:
        cells = [cell for cell, wanted in zip(_split(line, separator), numeric, strict=False) if wanted]
        found = sum(_numeric(cells, parse))
        begins_so = found > 0 and bool(re.match(r"[-+.]?\d", cells[0]))
        return 2 * found > sum(numeric) or begins_so or _spaced_numbers(re.sub("[;,]", " ", line), parse)

    def is_partly_row(line: str) -> bool:
        cells = _split(line, separator)
        return len(cells) == len(numeric) and any(_numeric(cells, parse))

    start = next(index for index, line in enumerate(lines) if line is probe or is_row(line))
    below_header = next(
        (index for index in range(start, 0, -1) if not is_partly_row(lines[index - 1])), start
    )
    return separator, below_header


def _spaced_numbers(line: str, parse: Parser) -> bool:
    words = line.split()
    return len(words) > 1 and all(_numeric(words, parse))


def _separator(line: str, parse: Parser) -> str | None:
    bare = re.sub(r'"[^"]*"', "0", line)
    if ";" in bare:
        return ";"
    if "\t" in bare.strip() and not re.search(r",\t|\d +[-+.\d]", bare):
        return "\t"
    return "," if "," in bare and not _spaced_numbers(bare, parse) else None


def _header(
    titles: Sequence[Line], comments: Sequence[Line], separator: str | None, width: int, parse: Parser
) -> tuple[int, tuple[str, ...]]:
    """The line and the names of the header: the last title or comment, if it has a name for each column."""
    found = []
    for number, line in (*titles[-1:], *comments[-1:]):
        line = line.lstrip("#%/")
        for cells in (_split(line, separator), line.split()):
            fits = len(cells) == width or (len(cells) > width and separator and separator in line)
            if fits and not any(_numeric(cells, parse)):
                found.append((number, tuple("_".join(cell.lower().split()) for cell in cells)))
                break
    if len(found) == 2 and separator and found[1] > found[0] and not re.search(r"\w \w", comments[-1][1]):
        return found[1]  # a commented header below a title
    return found[0] if found else (0, ())


def _with_decimal_points(
    columns: Sequence[Sequence[str]], lines: Sequence[int], path: str | Path
) -> tuple[Sequence[str], ...]:
    """The columns with their decimal commas replaced, unless those might set off thousands."""
    commas = [
        (line, cell)
        for column in columns
        if "," in "".join(column)
        for line, cell in zip(lines, column, strict=True)
        if _DECIMAL_COMMA.fullmatch(cell)
    ]
    if not commas:
        return tuple(columns)
    points = [cell for column in columns for cell in column if "." in cell and _is_number(cell, float)]
    doubtful = [(line, cell) for line, cell in commas if _THOUSANDS.fullmatch(cell)]
    if (doubtful and points) or doubtful == commas or (points and all(map(_THOUSANDS.fullmatch, points))):
        line, cell = min(doubtful or commas)
        raise InputError(
            f"{path}:{line}: the comma in {cell!r} may mark decimals or thousands; write every number with "
            "a decimal point and no thousands separator"
        )
    return tuple([c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in col] for col in columns)
