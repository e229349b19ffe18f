"""CP with missing entries, and with non-negative factors too, against TensorLy."""

from functools import partial
from pathlib import Path

import numpy as np

from cp import SLACK, tensorly
from files import Array, output_array, read_npy
from harness import DEFAULT, PathLike, Result, Settings, run_peer, run_product, scratch
from tensors import compose, relative_error

STARTS = 5
SWEEPS = 300


def make(path: Path, d: int, rank: int, missing: float) -> None:
    """Write a cube of positive factors with 10% noise, and a share of it as NaN."""
    rng = np.random.default_rng(0)
    clean = compose(np.ones(rank), [rng.random((d, rank)) ** 2 for _ in range(3)])
    noisy = clean + 0.1 * np.sqrt(np.mean(clean**2)) * rng.standard_normal(clean.shape)
    np.save(path, np.where(rng.random(clean.shape) < missing, np.nan, noisy))


def blank_scatter(amino: PathLike, path: Path) -> None:
    """Write the amino tensor without emissions less than 10 nm above the excitation."""
    emission, excitation = np.ogrid[250:451, 240:301]
    np.save(path, np.where(emission < excitation + 10, np.nan, read_npy(amino)))


def error(model: tuple[Array, list[Array]], tensor: Array) -> float:
    """The relative error at the entries that are present."""
    present = ~np.isnan(tensor)
    return relative_error(compose(*model)[present], tensor[present])


def best_of_starts(path: PathLike, rank: int, nonnegative: bool) -> float:
    """TensorLy's least error from some random starts."""
    tensor, peer = read_npy(path), tensorly()
    fit = partial(
        peer.non_negative_parafac if nonnegative else peer.parafac,
        np.nan_to_num(tensor),
        rank,
        mask=1.0 - np.isnan(tensor),
        init="random",
        n_iter_max=SWEEPS,
    )
    return min(error(fit(random_state=seed), tensor) for seed in range(STARTS))


def race(
    bregman: PathLike,
    path: PathLike,
    rank: int,
    nonnegative: bool,
    settings: Settings = DEFAULT,
) -> Result:
    """Race to the error of the peer's best start."""
    tensor, _ = read_npy(path), tensorly()
    with scratch() as folder:
        out, sign = folder / "cp.npz", ["--nonnegative"] * nonnegative
        args = "cp", path, "--rank", rank, *sign, "-o", out
        usage = run_product(bregman, settings, *args)
        sizes = enumerate(tensor.shape)
        factors = [output_array(out, f"factor_{m}", n, rank) for m, n in sizes]
        weights = output_array(out, "weights", rank)
    seconds, best = run_peer(partial(best_of_starts, path, rank, nonnegative), settings)
    ours = error((weights, factors), tensor)
    is_signed = any(part.min() < 0 for part in (weights, *factors))
    right = ours <= SLACK * best and not (nonnegative and is_signed)
    return Result(right, usage, seconds, {"error": ours, "peer_error": best})
