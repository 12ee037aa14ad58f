"""Draws the chart from the manual's tables: python bench/chart.py > docs/speed.svg"""

import re
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


class Bar(NamedTuple):
    label: str
    peer: str
    row: str  # how the first table row with its figure starts
    column: int


GROUPS = {
    "Between NumPy and the GPU": [
        Bar("Upload", "PyTorch or CuPy", "Up |", 2),
        Bar("Download", "PyTorch or CuPy", "Down |", 2),
    ],
    "On the GPU": [
        Bar("Formulas", "torch.compile or cupy.fuse", "The better of `torch.compile`", 1),
        Bar("FFTs", "PyTorch or CuPy", "The input is ready", 2),
        Bar("Gaussian", "CuPy", "Gaussian, sigma", 2),
        Bar("Convolution", "CuPy", "Convolution, 3", 2),
        Bar("Median", "CuPy", "Median, 3", 2),
        Bar("Rotation, linear", "CuPy", "Rotation, order 1", 2),
        Bar("Rotation, cubic", "CuPy", "Rotation, order 3", 2),
        Bar("Richardson-Lucy", "CuPy", "Richardson-Lucy", 2),
    ],
    "Whole jobs": [
        Bar("Gaussian, NumPy to NumPy", "CuPy in slabs", "Gaussian of 1024", 3),
        Bar("Gaussian, file to file", "a script with CuPy", "The median of the eight", 2),
        Bar("Gaussian on 14 CPU threads", "SciPy on one", "Gaussian |", 1),
    ],
}
WIDTH, LEFT, LONGEST, PITCH = 760, 205, 410, 21


def figure_of(bar: Bar, lines: list[str]) -> str:
    row = next(line for line in lines if line.startswith(f"| {bar.row}"))
    return str(re.findall(r"[\d.]+", row.split("|")[1 + bar.column])[0])


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'


def main() -> None:
    lines = PAGE.read_text().splitlines()
    figures = {bar: figure_of(bar, lines) for bars in GROUPS.values() for bar in bars}
    unit = LONGEST / max(map(float, figures.values()))
    height = PITCH * (3 + len(GROUPS) + len(figures))
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"')
    print(' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>')
    print(text(10, 22, "Ferry's typical speed-up, with an H100. The dashed line is the peer."))
    y = 2 * PITCH
    for title, bars in GROUPS.items():
        print(text(10, y + 14, title, 'font-weight="bold"'))
        y += PITCH
        for bar in bars:
            length = unit * float(figures[bar])
            print(text(LEFT - 8, y + 13, bar.label, 'text-anchor="end"'))
            print(f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="17" fill="#1668a8"/>')
            print(text(LEFT + length + 6, y + 13, f"{figures[bar]} × {bar.peer}"))
            y += PITCH
    print(f'<path d="M{LEFT + unit:.0f} {3 * PITCH - 4}V{y}" stroke="#999" stroke-dasharray="4"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
