"""Independent component analysis, against Picard and scikit-learn's FastICA."""

from pathlib import Path

import numpy as np

from files import Array, output_array, read_npy
from harness import (
    DEFAULT,
    MissingPeer,
    PathLike,
    Result,
    Settings,
    run_peer,
    run_product,
    scratch,
)


def make(path: Path, rows: int, d: int, seed: int = 0) -> Array:
    """Write Laplace sources under a random mixing matrix, and return that matrix."""
    rng = np.random.default_rng(seed)
    mixing = rng.standard_normal((d, d))
    np.save(path, rng.laplace(size=(rows, d)) @ mixing.T)
    return mixing


def amari(filters: Array, mixing: Array) -> float:
    """How far the filters are from undoing the mixing, from 0 to 1."""
    gains = abs(filters @ mixing)
    excess = sum((gains.sum(axis) / gains.max(axis) - 1).mean() for axis in (0, 1))
    return float(excess / (2 * len(gains) - 2))


def race(
    bregman: PathLike, path: Path, mixing: Array, settings: Settings = DEFAULT
) -> Result:
    """Race the faster peer, and match the more accurate one."""
    try:
        from picard import picard
        from sklearn.decomposition import FastICA
    except ImportError as error:
        raise MissingPeer(f"pip install python-picard ({error})") from error

    def by_picard() -> Array:
        whitening, turn, _ = picard(
            read_npy(path).T, ortho=False, extended=False, tol=1e-4, random_state=0
        )
        return np.asarray(turn @ whitening)

    def by_fastica() -> Array:
        peer = FastICA(whiten_solver="eigh", random_state=0)
        return np.asarray(peer.fit(read_npy(path)).components_)

    with scratch() as folder:
        out = folder / "model.npz"
        args = "fit", path, "--model", "experts", "-o", out
        usage = run_product(bregman, settings, *args)
        distance = amari(output_array(out, "filters", *mixing.shape), mixing)
    runs = {
        "picard": run_peer(by_picard, settings),
        "fastica": run_peer(by_fastica, settings),
    }
    errors = {name: amari(filters, mixing) for name, (_, filters) in runs.items()}
    quality = {"amari": distance} | {f"{name}_amari": e for name, e in errors.items()}
    quality |= {f"{name}_s": seconds for name, (seconds, _) in runs.items()}
    fastest = min(seconds for seconds, _ in runs.values())
    return Result(distance <= 1.02 * min(errors.values()), usage, fastest, quality)
