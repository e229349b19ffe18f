"""Long alignments, wide networks, penalty searches and more, against the release."""

from pathlib import Path

import numpy as np

import potts
from files import Array, output_array, read_npy
from harness import PathLike, Result, Settings, run_baseline, run_product, scratch
from tensors import compose, relative_error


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


def race_potts(bregman: PathLike, path: Path, settings: Settings) -> Result:
    """Race to within 1e-5 of the optimum, which the release reaches, in half its memory."""
    data = potts.Alignment(path)
    with scratch() as folder:
        out = folder / "model.npz"
        options = f"--method pseudolikelihood --l2 {data.l2} --missing drop -o"
        args = "fit", path, *options.split(), out
        peer = run_baseline(settings, *args)
        least = data.objective(*potts.read_model(out, data.length))
        usage = run_product(bregman, settings, *args, *potts.UNFILTERED)
        excess = data.objective(*potts.read_model(out, data.length)) / least - 1
    share = usage.peak_mb / peer.peak_mb
    quality = {"excess": excess, "memory_share": share}
    return Result(excess <= 1e-5 and share <= 0.5, usage, peer.seconds, quality)


def race_search(
    bregman: PathLike, path: Path, penalty: str, settings: Settings
) -> Result:
    """Race to the network of 100 bits whose penalty a search has chosen."""
    with scratch() as folder:
        out = folder / "model.npz"
        args = "fit", path, "--method", "pseudolikelihood", *penalty.split(), "-o", out
        peer = run_baseline(settings, *args)
        theirs = output_array(out, "couplings", 100, 100)
        usage = run_product(bregman, settings, *args)
        gap = abs(output_array(out, "couplings", 100, 100) - theirs).max()
    return Result(gap <= 1e-3, usage, peer.seconds, {"gap": gap})


def race_surplus(
    bregman: PathLike, path: Path, truth: list[Array], rank: int, settings: Settings
) -> Result:
    """Race to a decomposition of too high a rank, as near the truth as the release's."""
    tensor = read_npy(path)
    clean = compose(np.ones(truth[0].shape[1]), truth)

    def model(out: Path) -> Array:
        sizes = enumerate(tensor.shape)
        factors = [output_array(out, f"factor_{m}", n, rank) for m, n in sizes]
        return compose(output_array(out, "weights", rank), factors)

    with scratch() as folder:
        out = folder / "cp.npz"
        args = "cp", path, "--rank", rank, "-o", out
        peer = run_baseline(settings, *args, excuse="surplus")
        theirs = model(out)
        usage = run_product(bregman, settings, *args)
        ours = model(out)
    ratios = [
        relative_error(ours, t) / relative_error(theirs, t) for t in (tensor, clean)
    ]

    quality = {"error_ratio": ratios[0], "truth_error_ratio": ratios[1]}

    return Result(
        ratios[0] <= 1.001 and ratios[1] <= 1.01, usage, peer.seconds, quality
    )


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
