"""Draws the documentation's chart from the file of `python -m bench --json`, and prints its Markdown table."""

import argparse
import math
from html import escape
from pathlib import Path

from bench.report import describe_mean, markdown_table
from bench.results import ResultsBySuite, load
from bench.scores import score

LEFT, PLOT_WIDTH, RIGHT, TOP, ROW_HEIGHT, BOTTOM = 100, 480, 200, 60, 24, 30
WIN, LOSS, GRID, INK = "#2b7bba", "#d1603d", "#dddddd", "#222222"


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{INK}">{escape(text)}</text>'


def chart(suites: ResultsBySuite) -> str:
    """A bar from 1x for each suite, on a logarithmic axis so that a loss is as long as the same win."""
    scores = {suite: score(results) for suite, results in suites.items()}
    rows = [(suite, each, each.over_fastest_peer, each.worst) for suite, each in scores.items()]
    powers = [math.log2(speedup.ratio) for row in rows for speedup in row[2:] if speedup]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    width, foot = LEFT + PLOT_WIDTH + RIGHT, TOP + ROW_HEIGHT * len(rows)

    def x(ratio: float) -> float:
        return round(LEFT + PLOT_WIDTH * (math.log2(ratio) - low) / (high - low), 1)

    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        _text(LEFT, 22, "Firesteel's speed over the fastest peer in the run"),
        _text(LEFT, 42, "Bar: the suite's geometric mean. Dot: its worst query."),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        shapes.append(f'<path d="M{x(tick)} {TOP}V{foot}" stroke="{INK if tick == 1 else GRID}"/>')
        shapes.append(_text(x(tick), foot + 18, f"{tick:.3g}x", "middle"))
    for position, (suite, scored, mean, worst) in enumerate(rows):
        y = TOP + ROW_HEIGHT * position + ROW_HEIGHT // 2
        shapes.append(_text(LEFT - 10, y + 4, suite, "end"))
        shapes.append(_text(LEFT + PLOT_WIDTH + 10, y + 4, describe_mean(mean, scored)))
        if mean and worst:
            color = WIN if mean.ratio >= 1 else LOSS
            shapes.append(f'<path d="M{x(1)} {y}H{x(mean.ratio)}" stroke="{color}" stroke-width="14"/>')
            shapes.append(f'<circle cx="{x(worst.ratio)}" cy="{y}" r="4" fill="{INK}" stroke="white"/>')
    size = f'width="{width}" height="{foot + BOTTOM}" viewBox="0 0 {width} {foot + BOTTOM}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.publish", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        suites = load(arguments.results)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {arguments.results}: {error}")
    arguments.chart.write_text(chart(suites))
    print(markdown_table(suites))


if __name__ == "__main__":
    main()
