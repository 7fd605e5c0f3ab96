"""Draws the results of `compare.py map --json FILE` as an SVG on standard output."""

import argparse
import json
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

CELL_WIDTH, CELL_HEIGHT, LEFT, TOP = 48, 22, 70, 56


def short(size: int) -> str:
    return (
        f"{size // 10**6}M"
        if size >= 10**7
        else f"{size / 10**6:g}M"
        if size >= 10**6
        else f"{size // 1000}k"
    )


def colour(ratio: float) -> str:
    """Blue where lanewise is faster, orange where it is slower."""
    if ratio >= 1:
        return f"hsl(210,70%,{97 - 13 * min(math.log2(ratio), 3):.0f}%)"
    return f"hsl(25,90%,{97 - 100 * min(1 - ratio, 0.35):.0f}%)"


def label(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def panel(results: list[dict[str, Any]], counts: list[int], tables: list[int]) -> Iterator[str]:
    title = f"{results[0]['operation']}, {results[0]['law']}"
    yield f'<g font-weight="bold">{label(LEFT, TOP - 26, title, "start")}</g>'
    for column, cells in enumerate(tables):
        yield label(LEFT + (column + 0.5) * CELL_WIDTH, TOP - 6, short(cells))
    for row, count in enumerate(counts):
        yield label(LEFT - 6, TOP + row * CELL_HEIGHT + 15, short(count), "end")
    for result in results:
        x = LEFT + tables.index(result["cells"]) * CELL_WIDTH
        y = TOP + counts.index(result["count"]) * CELL_HEIGHT
        ratio = result["ratio"]
        size = f'width="{CELL_WIDTH - 1}" height="{CELL_HEIGHT - 1}"'
        yield f'<rect x="{x}" y="{y}" {size} fill="{colour(ratio)}"/>'
        yield label(x + CELL_WIDTH / 2, y + 15, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}")


def draw(device: str, results: list[dict[str, Any]]) -> Iterator[str]:
    operations, laws, counts, tables = (
        list(dict.fromkeys(result[key] for result in results))
        for key in ("operation", "law", "count", "cells")
    )
    width, height = LEFT + len(tables) * CELL_WIDTH, TOP + len(counts) * CELL_HEIGHT
    box = f"0 0 {width * len(operations) + 20} {height * len(laws) + 40}"
    font = 'font-family="sans-serif" font-size="12"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" {font}>'
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield label(
        LEFT,
        20,
        f"Speed as a ratio to the fastest peer, {device}. Rows: indices. Columns: table cells.",
        "start",
    )
    for across, operation in enumerate(operations):
        for down, law in enumerate(laws):
            chosen = [r for r in results if (r["operation"], r["law"]) == (operation, law)]
            cells = "".join(panel(chosen, counts, tables))
            yield f'<g transform="translate({across * width},{20 + down * height})">{cells}</g>'
    yield "</svg>"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    print("\n".join(draw(**json.loads(parser.parse_args().results.read_text()))))
