"""Draws the benchmark's medians as an SVG bar chart. Each case has its own scale."""

from html import escape

WIDTH, LABELS, BARS, ROW = 760, 240, 440, 20
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 }
.ours { fill: #1a7f37 }
.peer { fill: #8c959f }
"""


def _bar(name: str, seconds: float, longest: float, y: int) -> str:
    kind = "ours" if "cudafetch" in name else "peer"
    width = BARS * seconds / longest
    return (
        f'<text x="{LABELS}" y="{y}" text-anchor="end">{escape(name)}</text>'
        f'<rect class="{kind}" x="{LABELS + 8}" y="{y - 12}" width="{width:.1f}" height="14"/>'
        f'<text x="{LABELS + 14 + width:.1f}" y="{y}">{seconds:.3g} s</text>'
    )


def chart(cases: dict[str, dict[str, float]]) -> str:
    """`cases` has the seconds of each contender, by the case's title."""
    shapes, y = [], 0
    for title, medians in cases.items():
        y += ROW * 3 // 2
        shapes.append(f'<text class="title" x="12" y="{y}">{escape(title)}</text>')
        for name, seconds in medians.items():
            y += ROW
            shapes.append(_bar(name, seconds, max(medians.values()), y))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + ROW}">',
            "<title>Seconds to install CUDA</title>",
            f'<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
