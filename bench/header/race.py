"""Times every contender on every cell, in one process and in the same way, and prints CSV."""

import argparse
import csv
import ctypes
import multiprocessing
import statistics
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import torch
import triton
import triton_peer
from cells import ITEM_BYTES, ROW_LENGTH, SIZES, Cell, grid

TORCH_DTYPE = {"u8": torch.uint8, "f16": torch.float16, "f32": torch.float32, "f64": torch.float64}
Launch = Callable[[], object]


class Call(ctypes.Structure):
    """`struct call` of contender.cu."""

    _fields_ = [
        *[(name, ctypes.c_char_p) for name in ("job", "dtype")],
        *[(name, ctypes.c_void_p) for name in ("stream", "out")],
        ("inputs", ctypes.c_void_p * 3),
        *[(name, ctypes.c_size_t) for name in ("cols", "rows", "out_pitch", "in_pitch")],
    ]


def dtypes(cell: Cell) -> list[torch.dtype]:
    return [TORCH_DTYPE[cell.out_dtype]] + [TORCH_DTYPE[cell.dtype]] * cell.inputs


def compile_triton(cell: Cell) -> None:
    """Fills Triton's disk cache. Of an array, only its type and alignment matter to that."""
    out, *inputs = (
        torch.empty(8, dtype=dtype)[offset:]
        for dtype, (offset, _) in zip(dtypes(cell), cell.placements(), strict=True)
    )
    for launch in triton_peer.launches(cell, out, inputs, compile_only=True):
        launch()


def place(cell: Cell, buffers: list[torch.Tensor]) -> list[torch.Tensor]:
    arrays = [
        buffer.view(dtype).as_strided(cell.shape, (pitch, 1), offset)
        for buffer, dtype, (offset, pitch) in zip(
            buffers[: 1 + cell.inputs], dtypes(cell), cell.placements(), strict=True
        )
    ]
    for array in arrays[1:]:
        array.normal_() if array.is_floating_point() else array.random_()
    return arrays


def call_c(function: Callable[..., int], *args: object) -> None:
    if error := function(*args):
        sys.exit(f"race: CUDA error {error}")


def contenders(
    cell: Cell, libraries: dict[str, ctypes.CDLL], out: torch.Tensor, inputs: list[torch.Tensor]
) -> dict[str, list[Launch]]:
    """Each contender's ways to do the job. Its best one counts."""
    (rows, cols), pitches = cell.shape, [pitch for _, pitch in cell.placements()]
    call = ctypes.pointer(
        Call(
            cell.job.encode(), cell.dtype.encode(), torch.cuda.current_stream().cuda_stream,
            out.data_ptr(), tuple(array.data_ptr() for array in inputs), cols, rows, *pitches[:2],
        )
    )  # fmt: skip
    found: dict[str, list[Launch]] = {
        name: [partial(call_c, library.run, call)]
        for name, library in libraries.items()
        if name == "alignsweep" or cell.job not in ROW_LENGTH
    }
    found[f"Triton {triton.__version__}"] = triton_peer.launches(cell, out, inputs)
    if cell.job == "three":  # PyTorch has no fused sum of three; this moves the same bytes
        in_torch = partial(torch.addcmul, *inputs, out=out)
    elif cell.job == "cast":
        in_torch = partial(out.copy_, inputs[0])
    else:
        in_torch = partial(torch.add, inputs[0], 1, out=out)
        size = ctypes.c_size_t(ITEM_BYTES[cell.dtype])
        found["memcpy2D"] = [partial(call_c, libraries["alignsweep"].copy_2d, call, size)]
    found[f"PyTorch {torch.__version__.split('+')[0]}"] = [in_torch]
    return found


def reference(cell: Cell, inputs: list[torch.Tensor]) -> torch.Tensor:
    if cell.job == "three":
        return inputs[0] + inputs[1] + inputs[2]
    return inputs[0].to(TORCH_DTYPE[cell.out_dtype]) if cell.job == "cast" else inputs[0] + 1


def gbps(cell: Cell, launch: Launch) -> float:
    """The median replay of a graph of back-to-back launches, after one replay to warm up."""
    count = min(max(2_000_000_000 // cell.bytes_moved, 2), 50)
    launch()
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    for _ in range(count):
        launch()
    graph.capture_end()
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(4 if count < 50 else 8)]
    for mark in marks:
        graph.replay()
        mark.record()
    marks[-1].synchronize()
    milliseconds: float = statistics.median(a.elapsed_time(b) for a, b in pairwise(marks))
    return cell.bytes_moved * count / milliseconds / 1e6


def race(
    cell: Cell, libraries: dict[str, ctypes.CDLL], buffers: list[torch.Tensor]
) -> dict[str, float]:
    out, *inputs = place(cell, buffers)
    expected, speeds = reference(cell, inputs), {}
    for name, launches in contenders(cell, libraries, out, inputs).items():
        out.zero_()
        speeds[name] = max(gbps(cell, launch) for launch in launches)
        if not name.startswith(("PyTorch", "memcpy")) and not torch.equal(out, expected):
            sys.exit(f"race: {name} is wrong on {cell}")
    return speeds


def load(folder: Path) -> dict[str, ctypes.CDLL]:
    libraries = {"alignsweep": ctypes.CDLL(str(folder / "alignsweep.so"))}
    for path in sorted(folder.glob("cub*.so")):
        library = ctypes.CDLL(str(path))
        libraries[f"CUB {library.version() // 100000}.{library.version() // 100 % 1000}"] = library
    return libraries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", type=Path, help="the folder that `race` built")
    parser.add_argument("--size", action="append", choices=SIZES, help="default: all")
    args = parser.parse_args()
    cells = [cell for cell in grid() if cell.size in (args.size or SIZES)]
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.map(compile_triton, cells, chunksize=len(args.size or SIZES))

    libraries = load(args.libraries.resolve())
    room = max(SIZES[cell.size] for cell in cells) * 9 // 8  # for the gaps between rows
    buffers = [torch.empty(room // 8 * 8, dtype=torch.uint8, device="cuda") for _ in range(4)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["job", "dtype", "off", "size", "contender", "gbps"])
    with torch.cuda.stream(torch.cuda.Stream()):
        for cell in cells:
            for name, speed in race(cell, libraries, buffers).items():
                writer.writerow([cell.job, cell.dtype, cell.off, cell.size, name, f"{speed:.1f}"])


if __name__ == "__main__":
    main()
