#!/usr/bin/env python3
"""How often `difference`, and `--errors` on mixed columns, find what is not there."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from files import Array
from harness import scratch

COLUMNS = 6
# The model, and how far the second group's means lie from the first's. In the skewed
# case the columns are independent, and only the first group's are log-normal.
CASES = [
    ("gaussian", 0.0),
    ("gaussian", 0.5),
    ("skewed", 0.0),
    ("boltzmann", 0.0),
    ("boltzmann", 0.5),
    ("ordinal", 0.0),
]


def chain(rng: np.random.Generator, model: str, rows: int, field: float) -> Array:
    """Exact draws from a chain whose couplings do not depend on the field."""
    if model == "gaussian":
        return rng.standard_normal((rows, COLUMNS)).cumsum(axis=1) + field
    levels = 2 if model == "boltzmann" else 4
    states = np.indices([levels] * COLUMNS).reshape(COLUMNS, -1).T
    s = states / (levels - 1) - 0.5
    mass = np.exp((s[:, 1:] * s[:, :-1]).sum(axis=1) + field * s.sum(axis=1))
    return np.asarray(rng.choice(states, rows, p=mass / mass.sum()), float)


def run(bregman: Path, command: str, table: Array, options: str) -> Any:
    """The summary of one run, and the rows of its edge list."""
    with scratch() as folder:
        path, edges = folder / "table.npy", folder / "edges.csv"
        np.save(path, table)
        words = [str(word) for word in (bregman, command, path, "--edges", edges)]
        words += ["--json", "--threads", "1", *options.split()]
        done = subprocess.run(words, capture_output=True, check=True)
        listed = np.genfromtxt(edges, delimiter=",", names=True)
        return json.loads(done.stdout), listed


def differences(bregman: Path, model: str, shift: float, seed: int) -> list[bool]:
    """Which tests tell apart groups of 80 and 160 rows with equal couplings."""
    rng, group = np.random.default_rng(seed), np.repeat([0, 1], [80, 160])
    if model == "skewed":
        model, rows = "gaussian", rng.standard_normal((240, COLUMNS))
        rows[:80] = np.exp(rows[:80])
    else:
        rows = np.vstack([chain(rng, model, 80, 0), chain(rng, model, 160, shift)])
    options = f"--by 1 --model {model} --permutations 39 --seed {seed}"
    found, edges = run(bregman, "difference", np.column_stack([group, rows]), options)
    tests = found["p_structure"], found["p_strength"], edges["p_adjusted"].min()
    return [p <= 0.05 for p in tests]


def has_false_edge(bregman: Path, rows: int, seed: int) -> bool:
    """Whether Holm's method links independent ranks, counts, bits and skewed reals."""
    rng, shape = np.random.default_rng(seed), (rows, 3)
    ranks, counts = rng.binomial(4, 0.3, shape), rng.poisson(2, shape)
    table = np.hstack([ranks, counts, rng.random(shape) < 0.2, rng.gamma(2, 1, shape)])
    options = "--ordinal 1:3 --counts 4:6 --na none --errors --no-check"
    return bool((run(bregman, "fit", table, options)[1]["p_holm"] < 0.05).any())


def main() -> None:
    """Print the share of the problems that each test rejects at 5%."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bregman", type=Path, default="target/release/bregman")
    parser.add_argument("--problems", type=int, default=1000)
    args = parser.parse_args()
    seeds = range(args.problems)
    for model, shift in CASES:
        tests = [differences(args.bregman, model, shift, seed) for seed in seeds]
        print(f"{model}, shift {shift}: structure, strength, any edge", end=" ")
        print(np.mean(tests, axis=0), flush=True)
    for rows in (60, 500):
        false = [has_false_edge(args.bregman, rows, seed) for seed in seeds]
        print(f"--errors, {rows} rows: any edge", np.mean(false), flush=True)


if __name__ == "__main__":
    main()
