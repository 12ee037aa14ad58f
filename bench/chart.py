"""Draws docs/speed.svg: ferry_bench all | python bench/chart.py > docs/speed.svg"""

import sys

# A label; then the rows whose times are the ceiling's, Ferry's and plain CUDA's.
Row = tuple[str, str]
JOBS: list[tuple[str, Row, Row, Row]] = [
    (
        "1 GiB up",
        ("transfers", "pageable 1 GiB dense, up"),
        ("transfers", "pageable 1 GiB dense, up"),
        ("versus", "1 GiB up"),
    ),
    (
        "1 GiB down",
        ("transfers", "pageable 1 GiB dense, down"),
        ("transfers", "pageable 1 GiB dense, down"),
        ("versus", "1 GiB down"),
    ),
    (
        "64 MB up, padded",
        ("transfers", "pageable 64 MB dense, up"),
        ("versus", "pad from pageable memory"),
        ("versus", "pad from pageable memory"),
    ),
    (
        "512³ into a texture",
        ("textures", "fill 512^3 from pageable memory"),
        ("textures", "fill 512^3 from pageable memory"),
        ("textures", "the same by cudaMemcpy3D"),
    ),
    (
        "Up, FFT and down",
        ("pipeline", "volumes, pageable"),
        ("pipeline", "volumes, pageable"),
        ("versus", "volumes, pageable"),
    ),
]
LEFT, WIDTH, TOP, PITCH, BAR = 150, 440, 52, 46, 17


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def main() -> None:
    lines = sys.stdin.read().splitlines()
    card = next(line for line in lines if line.startswith("# GPU")).split(": ")[1].split(",")[0]
    rows = [line.split("\t") for line in lines if line.count("\t") == 5]
    times = {(row[0], row[4]): (float(row[2]), float(row[3])) for row in rows if row[0] != "suite"}
    height = TOP + PITCH * len(JOBS)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}"')
    print(' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>')
    print(
        text(10, 22, f"Pageable host memory and an {card}, as a share of the pinned link's speed")
    )
    print(f'<path d="M{LEFT + WIDTH} {TOP - 8}V{height - 6}" stroke="#999" stroke-dasharray="4"/>')
    print(text(LEFT + WIDTH, TOP - 12, "1.0", "middle"))
    for i, (label, ceiling, ours, theirs) in enumerate(JOBS):
        y, best = TOP + PITCH * i, times[ceiling][1]
        plain = times[theirs][1 if theirs[0] == "versus" else 0]
        print(text(LEFT - 8, y + BAR + 4, label, "end"))
        for name, time, colour in (
            ("Ferry", times[ours][0], "#1668a8"),
            ("plain CUDA", plain, "#aaa"),
        ):
            length = WIDTH * best / time
            size = f'width="{length:.0f}" height="{BAR - 1}"'
            print(f'<rect x="{LEFT}" y="{y}" {size} fill="{colour}"/>')
            print(text(LEFT + length + 5, y + BAR - 4, f"{best / time:.2f} {name}"))
            y += BAR
    print("</svg>")


if __name__ == "__main__":
    main()
