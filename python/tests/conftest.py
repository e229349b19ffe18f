import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bregman

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture
def survey():
    return pd.read_csv(EXAMPLES / "survey.csv")


@pytest.fixture(scope="session")
def network():
    return bregman.fit(EXAMPLES / "survey.csv", l2=1)


@pytest.fixture
def command(tmp_path):
    """Run the installed command in a temporary folder, and give its JSON."""

    def run(*words):
        line = [sys.executable, "-m", "bregman", *map(str, words), "--json"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, check=True)
        return json.loads(done.stdout)

    return run
