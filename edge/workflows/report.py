"""An evaluation as one self-contained page."""

from collections import Counter
from html import escape

from edge.workflows.evaluation import Evaluation, Result
from edge.workflows.tables import Table, tabulate

CELL, LETTER = 18, 8
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>handsay evaluation</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif; margin: 1rem }
table { border-collapse: collapse }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left }
figure { margin: 0; overflow: auto }
svg text { fill: currentColor; font-size: 11px; dominant-baseline: central }
svg g text { font-size: 9px; text-anchor: middle }
</style>
<h1>handsay evaluation</h1>
"""


def as_page(evaluation: Evaluation) -> str:
    return _HEAD + "\n".join([*map(_table, tabulate(evaluation)), *map(_matrix, evaluation.results)]) + "\n</html>\n"


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<h2>{escape(table.title)}</h2>\n<table>{row(table.header, 'th')}{body}</table>"


def _matrix(result: Result) -> str:
    """Only cells that hold something are drawn, so the page stays small with thousands of signs."""
    labels = sorted({label for cell in result.confusion for label in (cell.truth, cell.guess)})
    margin = LETTER * max(9, *map(len, labels)) + CELL
    place = {label: margin + CELL * number for number, label in enumerate(labels)}
    totals: Counter[str] = Counter()
    for cell in result.confusion:
        totals[cell.truth] += cell.count
    shapes = []
    for label, at in place.items():
        name, middle = escape(label or "(nothing)"), at + CELL // 2
        shapes.append(f'<text x="{margin - 4}" y="{middle}" text-anchor="end">{name}</text>')
        shapes.append(f'<text transform="translate({middle} {margin - 4}) rotate(-90)">{name}</text>')
    for cell in result.confusion:
        x, y, share = place[cell.guess], place[cell.truth], cell.count / totals[cell.truth]
        colour, opacity = "#2b8cbe" if cell.truth == cell.guess else "#e6550d", 0.1 + 0.8 * share**0.5
        shapes.append(
            f"<g><title>{escape(cell.truth)} taken for {escape(cell.guess)}: {cell.count}</title>"
            f'<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{colour}" opacity="{opacity:.2f}"/>'
            f'<text x="{x + CELL // 2}" y="{y + CELL // 2}">{cell.count}</text></g>'
        )
    size = margin + CELL * len(labels)
    return (
        f"<h2>Confusion matrix: {escape(result.recipe)}</h2>\n<p>Rows are what was signed, columns the top guess.</p>\n"
        f'<figure><svg width="{size}" height="{size}">' + "\n".join(shapes) + "</svg></figure>"
    )
