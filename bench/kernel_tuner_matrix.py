"""Times the matrix's kernels with Kernel Tuner, one tuning run a dtype, on 256 MiB arrays."""

import argparse
import re
import warnings
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np

ARRAY_BYTES = 256 << 20
BLOCK = 256
BACKEND = {"lang": "nvcuda", "compiler_options": ["--std=c++17"]}

Sources = dict[tuple[int, int], str]


def read_kernels(folder: Path) -> dict[str, Sources]:
    """Each dtype's sources by width and claim, all under one symbol."""
    kernels: dict[str, Sources] = {}
    for path in sorted(folder.glob("*.cu")):
        _, dtype, width, claim = path.stem.split("_")
        source = path.read_text().replace(path.stem, "variant")
        kernels.setdefault(dtype, {})[int(width[1:]), int(claim[1:])] = source
    return kernels


def outputs_equal(answer: list[Any], result: list[Any], atol: float | None = None) -> bool:
    """Spares Kernel Tuner its default comparison, which goes through floating point."""
    return bool(np.array_equal(answer[1], result[1]))


def tune(sources: Sources, verify: bool) -> int:
    """Returns how many variants were timed."""
    scalar = sources[min(sources)]
    size = int(re.findall(r"sizeof\(.*?\) == (\d+)", scalar)[0])
    count = ARRAY_BYTES // size
    # As integers, since NumPy lacks some of the types. Bytes below 64 make no NaN in any of them.
    data = np.random.default_rng(0).integers(0, 64, ARRAY_BYTES, np.uint8).view(f"u{size}")
    arguments = [data, np.zeros_like(data), np.uint64(count)]
    answer = None
    if verify:
        launch = {"block_size_x": BLOCK}
        outputs = kernel_tuner.run_kernel("variant", scalar, count, arguments, launch, **BACKEND)
        answer = [None, outputs[1], None]
    results, _ = kernel_tuner.tune_kernel(
        "variant",
        lambda point: sources[point["WIDTH"], point["CLAIM"]],
        count,
        arguments,
        {
            "block_size_x": [BLOCK],
            "WIDTH": sorted({width for width, _ in sources}),
            "CLAIM": sorted({claim for _, claim in sources}),
        },
        grid_div_x=["block_size_x", "WIDTH"],
        restrictions=[f"CLAIM <= WIDTH * {size}"],
        answer=answer,
        verify=outputs_equal if verify else None,
        quiet=True,
        **BACKEND,
    )
    return sum(isinstance(result["time"], (float, np.floating)) for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the kernels that `alignsweep gen matrix` wrote")
    parser.add_argument("--verify", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    timed = sum(tune(sources, options.verify) for sources in read_kernels(options.folder).values())
    print(f"{timed} variants")


if __name__ == "__main__":
    main()
