"""Lays out table cells as text, so that each row can be read by itself."""

from dataclasses import dataclass, replace

RULE = "| --- |"
# Bounds on how much a span can multiply its cell.
_MAX_SPANNED_COLUMNS = 100
_MAX_REPEATED_CHARACTERS = 150


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    is_header: bool = False
    rows: int = 1
    columns: int = 1


def infobox_lines(rows: list[list[Cell]]) -> list[str]:
    lines = []
    for row in rows:
        match [cell.text for cell in row if cell.text]:
            case [only]:
                lines.append(only)
            case [label, *values]:
                lines.append(f"{_one_line(label).rstrip(':')}: {' | '.join(map(_one_line, values))}")
    return lines


def table_lines(rows: list[list[Cell]]) -> list[str]:
    """A Markdown table, in which a cell is repeated in every row and column that it spans."""
    grid = [row for row in _grid(rows) if any(cell.text for cell in row)]
    width = max(map(len, grid), default=0)
    lines = []
    headers: list[list[Cell]] = []
    for row in grid:
        if not all(cell.is_header or not cell.text for cell in row) or (headers and _is_banner(row, width)):
            break
        if _is_banner(row, width):
            lines.append(_one_line(row[0].text))
        else:
            headers.append(row)
    body = grid[len(lines) + len(headers) :]
    if headers:
        lines += [_line([_label(headers, column) for column in range(width)]), RULE + " --- |" * (width - 1)]
    return lines + [
        _line([cell.text for cell in (row[:1] if _is_banner(row, width) else row)]) for row in body
    ]


def _grid(rows: list[list[Cell]]) -> list[list[Cell]]:
    grid = []
    from_above: dict[int, Cell] = {}
    for cells in rows:
        row, column = from_above, 0
        for cell in cells:
            while column in row:
                column += 1
            row[column] = cell
            for spanned in range(column + 1, min(column + cell.columns, _MAX_SPANNED_COLUMNS)):
                row.setdefault(spanned, _repeat(cell, cell.rows))
        grid.append([row.get(column) or Cell("") for column in range(max(row, default=-1) + 1)])
        from_above = {
            column: _repeat(cell, cell.rows - 1)
            for column, cell in row.items()
            if cell.rows > 1 and column < _MAX_SPANNED_COLUMNS
        }
    return grid


def _repeat(cell: Cell, rows: int) -> Cell:
    is_long = len(cell.text) > _MAX_REPEATED_CHARACTERS
    return replace(cell, text=cell.text[:_MAX_REPEATED_CHARACTERS] + "…" if is_long else cell.text, rows=rows)


def _is_banner(row: list[Cell], width: int) -> bool:
    return row[0].columns >= width > 1


def _label(headers: list[list[Cell]], column: int) -> str:
    """Joins stacked headers, as in "Gross / Worldwide"."""
    return " / ".join(
        dict.fromkeys(row[column].text for row in headers if column < len(row) and row[column].text)
    )


def _line(texts: list[str]) -> str:
    return "| " + " | ".join(_one_line(text).replace("|", r"\|") for text in texts) + " |"


def _one_line(text: str) -> str:
    return "; ".join(line.strip().removeprefix("- ") for line in text.splitlines())
