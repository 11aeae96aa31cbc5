"""race.py's CSV as Markdown: the header against the best peer, and the cells where it is behind."""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterable

from cells import SIZES, Cell

Results = dict[Cell, dict[str, float]]
OURS = "alignsweep"
DRAM = ("300 MB", "1 GiB")


def read(path: str) -> Results:
    results: Results = defaultdict(dict)
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            cell = Cell(row["job"], row["dtype"], row["off"], row["size"])
            results[cell][row["contender"]] = float(row["gbps"])
    return results


def best_peer(speeds: dict[str, float]) -> str:
    return max((name for name in speeds if name != OURS), key=speeds.__getitem__)


def lead(speeds: dict[str, float]) -> float:
    return speeds[OURS] / speeds[best_peer(speeds)]


def print_table(title: str, head: list[str], rows: Iterable[list[str]]) -> None:
    print(f"{title}\n")
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(row) + " |")
    print()


def print_contenders(results: Results) -> None:
    names = list(dict.fromkeys(name for speeds in results.values() for name in speeds))
    rows = [
        [cell.job, cell.dtype, cell.size]
        + [f"{speeds[name]:.0f}" if name in speeds else "" for name in names]
        for cell, speeds in results.items()
        if cell.off == "both"
        and cell.size in ("8 MiB", "1 GiB")
        and cell.job in ("one", "rows4096")
    ]
    print_table("GB/s, input and output misaligned:", ["Job", "Type", "Size", *names], rows)


def print_grid(results: Results) -> None:
    lines: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for cell, speeds in results.items():
        lines[cell.job, cell.dtype, cell.off].append(f"{speeds[OURS]:.0f} ({lead(speeds):.2f})")
    sizes = [size for size in SIZES if any(cell.size == size for cell in results)]
    print_table(
        "The header's GB/s, and in brackets its ratio to the best peer:",
        ["Job", "Type", "Misaligned", *sizes],
        ([*key, *figures] for key, figures in lines.items()),
    )


def print_ceiling_shares(results: Results) -> None:
    """A job's ceiling is anyone's best aligned figure. Rows are held to that of flat arrays too."""
    shares: dict[str, dict[str, float]] = defaultdict(dict)
    for cell, speeds in results.items():
        if cell.size in DRAM:
            jobs = {"one", "rows4096"} if cell.job.startswith("rows") else {cell.job}
            ceiling = max(
                max(results[Cell(job, cell.dtype, "aligned", cell.size)].values()) for job in jobs
            )
            shares[cell.job][cell.dtype] = min(
                speeds[OURS] / ceiling, shares[cell.job].get(cell.dtype, 9)
            )
    if shares:
        print_table(
            "From DRAM, the header's worst cell as a share of anyone's best aligned figure:",
            ["Job", *shares["one"]],
            ([job, *(f"{share:.1%}" for share in row.values())] for job, row in shares.items()),
        )


def print_losses(results: Results) -> None:
    behind = sum(lead(speeds) < 1 for speeds in results.values())
    rows = [
        [cell.job, cell.dtype, cell.off, cell.size, best_peer(speeds), f"{lead(speeds):.3f}"]
        for cell, speeds in results.items()
        if lead(speeds) < 0.97
    ]
    summary = (
        f"Of {len(results)} cells the header is behind in {behind}, by over 3% in {len(rows)}."
    )
    if rows:
        print_table(summary, ["Job", "Type", "Misaligned", "Size", "Best peer", "Ratio"], rows)
    else:
        print(f"{summary}\n")


if __name__ == "__main__":
    for section in (print_contenders, print_ceiling_shares, print_losses, print_grid):
        section(read(sys.argv[1]))
