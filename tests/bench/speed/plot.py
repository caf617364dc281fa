"""Plots as SVG, in colours that show on white and on black."""

import math
from html import escape

WIDTH = 680
INK, FIRST, SECOND, THIRD = "#7d8590", "#2f81f7", "#2da44e", "#e5791a"


def label(x, y, words, anchor="middle", color=INK):
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{color}">{escape(words)}</text>'


def picture(height, parts):
    frame = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def curves(series, across, up):
    """From each series' name to its points: x from 0, y as a percentage from 50, and a caption."""
    left, top, bottom = 50, 30, 330
    most = 10 * math.ceil(max(x for points in series.values() for x, _, _ in points) / 10)

    def place(x, y):
        return left + x / most * (WIDTH - left - 30), bottom - (y - 50) / 50 * (bottom - top)

    parts = [label(left, 16, up, "start"), label(WIDTH / 2, bottom + 38, across)]
    for value in range(50, 101, 10):
        y = place(0, value)[1]
        parts.append(f'<path d="M{left} {y:.0f}H{WIDTH - 30}" stroke="{INK}" opacity="0.35"/>')
        parts.append(label(left - 8, y + 4, str(value), "end"))
    parts += [label(place(x, 0)[0], bottom + 18, str(x)) for x in range(0, most + 1, 10)]
    for index, (name, points) in enumerate(series.items()):
        color, spots = (FIRST, SECOND, THIRD)[index], [place(x, y) for x, y, _ in points]
        path = " ".join(f"{x:.0f},{y:.0f}" for x, y in spots)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>')
        for (x, y), (_, _, caption) in zip(spots, points, strict=True):
            parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{color}"/>')
            shift, anchor = ((-6, -8), "end") if index < 2 else ((6, 16), "start")
            parts.append(label(x + shift[0], y + shift[1], caption, anchor, color))
        parts.append(label(WIDTH - 36, bottom - 46 + 18 * index, name, "end", color))
    return picture(bottom + 46, parts)
