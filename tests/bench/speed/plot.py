"""Bars of ratios with their targets, in colours that show on white and on black."""

from html import escape

LEFT, WIDTH, PITCH = 300, 680, 26
INK, BAR, TARGET = "#7d8590", "#2f81f7", "#e5791a"


def bars(rows):
    """An SVG picture, from (name, ratio, target) for each bar."""
    most = max(max(ratio, target) for _, ratio, target in rows)
    unit, bottom = (WIDTH - LEFT - 50) / most, PITCH * len(rows) + 8
    parts = []

    def text(x, y, words, anchor="middle", color=INK):
        place = f'x="{x:.0f}" y="{y}" text-anchor="{anchor}"'
        parts.append(f'<text {place} fill="{color}">{escape(words)}</text>')

    def line(x, top, end, color, more):
        parts.append(f'<path d="M{x:.0f} {top}V{end}" stroke="{color}" {more}/>')

    for step in range(int(most) + 1):
        line(LEFT + step * unit, 4, bottom, INK, 'opacity="0.35"')
        text(LEFT + step * unit, bottom + 16, str(step))
    for index, (name, ratio, target) in enumerate(rows):
        top = 10 + PITCH * index
        text(LEFT - 8, top + 13, name, "end")
        size = f'width="{ratio * unit:.0f}" height="16"'
        parts.append(f'<rect x="{LEFT}" y="{top}" {size} fill="{BAR}"/>')
        line(LEFT + target * unit, top - 3, top + 19, TARGET, 'stroke-width="3"')
        text(LEFT + max(ratio, target) * unit + 8, top + 13, f"{ratio:.2f}", "start", BAR)
    text(LEFT, bottom + 36, "Times the peer's speed", "start", BAR)
    text(WIDTH - 50, bottom + 36, "| Target", "end", TARGET)
    frame = f'width="{WIDTH}" height="{bottom + 46}" viewBox="0 0 {WIDTH} {bottom + 46}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
