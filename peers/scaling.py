#!/usr/bin/env python3
"""Time and peak memory of each command, at its usual size and at ten times the rows."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

import features
import ratio
from harness import DEFAULT, Usage, run_product, scratch
from potts import ALPHABET
from tensors import compose

Job = Callable[[Path, int], list[object]]


def binary_table(folder: Path, rows: int, columns: int) -> Path:
    """Write 0/1 answers that depend on three hidden traits, if not yet written."""
    path, rng = folder / f"bits-{rows}x{columns}.csv", np.random.default_rng(0)
    if not path.exists():
        loadings = 0.5 * rng.standard_normal((3, columns))
        chances = expit(rng.standard_normal((rows, 3)) @ loadings)
        np.savetxt(path, rng.random(chances.shape) < chances, "%d", ",")
    return path


def fit_binary(options: str, folder: Path, scale: int) -> list[object]:
    """A table the size of jester."""
    table = binary_table(folder, 9000 * scale, 100)
    return ["fit", table, *options.split(), "-o", folder / "model.npz"]


def evaluate(folder: Path, scale: int) -> list[object]:
    """The last model fitted, on as many rows."""
    return ["eval", folder / "model.npz", binary_table(folder, 9000 * scale, 100)]


def sample(folder: Path, scale: int) -> list[object]:
    """As many rows from that model."""
    return ["sample", folder / "model.npz", "-n", 9000 * scale, "-o", folder / "s.csv"]


def compare(folder: Path, scale: int) -> list[object]:
    """A short questionnaire."""
    return ["compare", binary_table(folder, 1000 * scale, 12)]


def fit_real(options: str, folder: Path, scale: int) -> list[object]:
    """Ten mixed logistic sources."""
    rng, path = np.random.default_rng(0), folder / "reals.npy"
    mixing = np.eye(10) + 0.2 * rng.standard_normal((10, 10))
    np.save(path, rng.logistic(size=(10_000 * scale, 10)) @ mixing)
    return ["fit", path, *options.split()]


def fit_alignment(folder: Path, scale: int) -> list[object]:
    """Forty sites in pairs that tend to agree. Sequence weights compare all pairs of rows."""
    rng, path = np.random.default_rng(0), folder / "family.fasta"
    first, second = rng.integers(1, len(ALPHABET), (2, 3000 * scale, 20))
    states = np.c_[first, np.where(rng.random(first.shape) < 0.4, first, second)]
    rows = np.array(list(ALPHABET))[states]
    path.write_text("".join(f">{k}\n{''.join(row)}\n" for k, row in enumerate(rows)))
    return ["fit", path]


def density_ratio(folder: Path, scale: int) -> list[object]:
    """The problem of the race."""
    paths, _ = ratio.make(folder, rows=5000 * scale, d=5)
    return ["ratio", *paths[:2], "-o", folder / "ratio.csv"]


def directions(folder: Path, scale: int) -> list[object]:
    """The problem of the race."""
    features.make(folder / "x.npy", rows=10**5 * scale, d=20)
    options = ["--target", 21, "--rank", 5, "-o", folder / "features.npz"]
    return ["features", folder / "x.npy", *options]


def decompose(folder: Path, scale: int) -> list[object]:
    """A noisy tensor of rank 10, whose first mode grows."""
    rng, path = np.random.default_rng(0), folder / "tensor.npy"
    shape = (100 * scale, 100, 100)
    clean = compose(np.ones(10), [rng.standard_normal((n, 10)) for n in shape])
    np.save(path, clean + 0.3 * rng.standard_normal(shape))
    return ["cp", path, "--rank", 10, "-o", folder / "cp.npz"]


JOBS: dict[str, Job] = {
    "fit, NCE": partial(fit_binary, "--method nce --noise independent"),
    "fit, node-wise EBIC": partial(fit_binary, "--l1 ebic --nodewise and"),
    "fit": partial(fit_binary, "--method pseudolikelihood"),
    "eval": evaluate,
    "sample": sample,
    "compare": compare,
    "fit, Gaussian": partial(fit_real, "--model gaussian"),
    "fit, experts": partial(fit_real, "--model experts"),
    "fit, alignment": fit_alignment,
    "ratio": density_ratio,
    "features": directions,
    "cp": decompose,
}


def cells(usage: Usage) -> str:
    """Seconds and megabytes, as two cells of the table."""
    return f"{usage.seconds:.3g} | {usage.peak_mb:.0f}"


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bregman", type=Path, default="target/release/bregman")
    run = partial(run_product, parser.parse_args().bregman, DEFAULT)
    print("| job | seconds | MB | seconds at 10× | MB at 10× |")
    print("| --- " * 5 + "|")
    with scratch() as folder:
        for name, job in JOBS.items():
            usual, large = (cells(run(*job(folder, scale))) for scale in (1, 10))
            print(f"| {name} | {usual} | {large} |", flush=True)


if __name__ == "__main__":
    main()
