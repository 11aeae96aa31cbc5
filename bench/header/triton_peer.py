"""Triton's entry: the usual masked kernels, at several block sizes, with and without the
programmatic dependent launch that the header and the newest CUB use."""

# Triton reads a kernel's annotations as part of its language.
# mypy: disable-error-code="no-untyped-def"

from collections.abc import Callable
from functools import partial
from itertools import product

import torch
import triton
import triton.language as tl
from cells import ROW_LENGTH, Cell
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait

BLOCKS = (512, 1024, 2048, 4096)


@triton.jit
def flat(out, a, b, c, n, JOB: tl.constexpr, BLOCK: tl.constexpr, OVERLAP: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if OVERLAP:
        gdc_wait()
        gdc_launch_dependents()
    x = tl.load(a + i, mask=i < n)
    if JOB == "one":
        x = x + 1
    if JOB == "three":
        x = x + tl.load(b + i, mask=i < n) + tl.load(c + i, mask=i < n)
    tl.store(out + i, x, mask=i < n)


@triton.jit(do_not_specialize=["rows"])
def pitched(
    out,
    a,
    cols,
    rows,
    out_pitch,
    pitch,
    ROWS: tl.constexpr,
    COLS: tl.constexpr,
    OVERLAP: tl.constexpr,
):
    across = tl.cdiv(cols, COLS)
    row = (tl.program_id(0) // across * ROWS + tl.arange(0, ROWS))[:, None]
    col = (tl.program_id(0) % across * COLS + tl.arange(0, COLS))[None, :]
    inside = (row < rows) & (col < cols)
    if OVERLAP:
        gdc_wait()
        gdc_launch_dependents()
    tl.store(
        out + row * out_pitch + col, tl.load(a + row * pitch + col, mask=inside) + 1, mask=inside
    )


def launches(
    cell: Cell, out: torch.Tensor, inputs: list[torch.Tensor], compile_only: bool = False
) -> list[Callable[[], object]]:
    rows, cols = cell.shape
    pitches = [pitch for _, pitch in cell.placements()]
    found: list[Callable[[], object]] = []
    for block, overlap in product(BLOCKS, (False, True)):
        if cell.job in ROW_LENGTH:
            width = min(block, triton.next_power_of_2(cols))
            kernel, args = pitched, (out, inputs[0], cols, rows, *pitches, block // width, width)
            blocks = triton.cdiv(cols, width) * triton.cdiv(rows, block // width)
        else:
            kernel, args = flat, (out, *(inputs * 3)[:3], cols, cell.job, block)
            blocks = triton.cdiv(cols, block)
        options = {"grid": (blocks,), "warmup": compile_only, "launch_pdl": overlap}
        found.append(partial(kernel.run, *args, overlap, **options))
    return found
