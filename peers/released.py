"""Wide Gaussian networks and standard errors, against the released command."""

from pathlib import Path

import numpy as np

from files import Array, output_array, read_npy
from harness import PathLike, Result, Settings, run_baseline, run_product, scratch


def tree(rows: int, d: int) -> Array:
    """Normal columns, each of which leans on one of the six before it."""
    rng = np.random.default_rng(0)
    table = rng.standard_normal((rows, d))
    for j in range(1, d):
        table[:, j] += 0.5 * table[:, rng.integers(max(0, j - 6), j)]
    return table


def optimality_gap(table: Array, precision: Array) -> float:
    """How far a precision is from the sparse score-matching fit at its own penalty."""
    scaled = precision * np.outer(table.std(axis=0), table.std(axis=0))
    product = np.corrcoef(table.T) @ scaled
    upper = np.triu_indices(len(scaled), 1)
    slopes, signs = (product + product.T)[upper], np.sign(scaled[upper])
    penalty = np.median(abs(slopes[signs != 0]))
    gaps = np.where(signs != 0, abs(slopes + penalty * signs), abs(slopes) - penalty)
    return float(max(gaps.max(), abs(np.diag(product) - 1).max()))


def race_gaussian(bregman: PathLike, path: Path, settings: Settings) -> Result:
    """Race to the EBIC network of a table that was drawn from a tree."""
    table = read_npy(path)
    d = table.shape[1]
    with scratch() as folder:
        out = folder / "model.npz"
        args = "fit", path, "--method", "score-matching", "--l1", "ebic", "-o", out
        peer = run_baseline(settings, *args)
        usage = run_product(bregman, settings, *args)
        precision = output_array(out, "precision", d, d)
    gap, edges = (
        optimality_gap(table, precision),
        np.count_nonzero(np.triu(precision, 1)),
    )
    right = gap <= 1e-4 and 0.9 * d <= edges <= 2 * d
    return Result(right, usage, peer.seconds, {"gap": gap, "edges": float(edges)})


def race_errors(bregman: PathLike, path: Path, settings: Settings) -> Result:
    """Race to an Ising network's errors. The release's lack a small correction."""
    d = read_npy(path).shape[1]
    with scratch() as folder:
        out = folder / "model.npz"
        options = "--method pseudolikelihood --l2 1 --errors -o"
        args = "fit", path, *options.split(), out
        peer = run_baseline(settings, *args)
        theirs = output_array(out, "coupling_errors", d, d)
        usage = run_product(bregman, settings, *args)
        ours = output_array(out, "coupling_errors", d, d)
    ratios = ours[theirs > 0] / theirs[theirs > 0]
    quality = {"least_ratio": ratios.min(), "most_ratio": ratios.max()}
    return Result(bool(all(abs(ratios - 1.1) < 0.1)), usage, peer.seconds, quality)
