"""The error of `bregman ratio` and of uLSIF on ratios that are far from log-quadratic."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ratio
from files import Array, output_column
from harness import DEFAULT, run_product, scratch
from tensors import relative_error

Shape = Callable[[Array], Array]


def peaks(x: Array) -> Array:
    """Three narrow bumps on a floor."""
    means = np.array([[1, 1], [-1, 0.5], [0, -1]])
    squares = ((x[:, None, :2] - means) ** 2).sum(2)
    return 0.1 + 0.9 * np.exp(-squares / (2 * 0.4**2)).max(1)


# Each is the chance that a standard normal row is kept for the numerator.
SHAPES: dict[str, tuple[int, Shape]] = {
    "wave": (1, lambda x: 0.5 + 0.45 * np.sin(4 * x[:, 0])),
    "step": (1, lambda x: np.where(np.abs(x[:, 0] - 0.5) < 0.5, 1, 0.2)),
    "peaks": (2, peaks),
    "ring": (2, lambda x: np.exp(-((np.hypot(*x.T) - 1.3) ** 2) / (2 * 0.3**2))),
    "checks": (2, lambda x: 0.5 + 0.45 * np.sin(2 * x).prod(1)),
    "peaks in 5": (5, peaks),
    "wave in 5": (5, lambda x: 0.5 + 0.45 * np.sin(2 * x[:, 0] + x[:, 1])),
}


def errors(bregman: Path, name: str, rows: int, seed: int) -> tuple[float, float]:
    """The relative errors of the command and of uLSIF, at fresh denominator rows."""
    (d, shape), rng = SHAPES[name], np.random.default_rng(seed)
    pool, bottom, at = (rng.standard_normal((n * rows, d)) for n in (20, 1, 4))
    chances = shape(pool)
    top, truth = (
        pool[rng.random(len(pool)) < chances][:rows],
        shape(at) / chances.mean(),
    )
    with scratch() as folder:
        paths = [folder / f"{k}.npy" for k in range(3)]
        for path, table in zip(paths, (top, bottom, at), strict=True):
            np.save(path, table)
        out = folder / "ratio.csv"
        run_product(bregman, DEFAULT, "ratio", *paths[:2], "--at", paths[2], "-o", out)
        ours = output_column(out, "ratio", len(at))
    return relative_error(ours, truth), relative_error(
        ratio.fit(top, bottom, at), truth
    )


def main() -> None:
    """Print the mean errors for each shape."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bregman", type=Path, default="target/release/bregman")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print(f"{'ratio':12}{'bregman':>8}{'uLSIF':>8}")
    for name in SHAPES:
        runs = [errors(args.bregman, name, args.rows, s) for s in range(args.seeds)]
        ours, theirs = np.mean(runs, axis=0)
        print(f"{name:12}{ours:8.3f}{theirs:8.3f}")


if __name__ == "__main__":
    main()
