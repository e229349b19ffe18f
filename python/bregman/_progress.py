"""A line of progress, which appears only once a job proves long."""

import sys
import time

PATIENCE = 0.3
INTERVAL = 0.2


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class ProgressLine:
    """Rewrites one line of standard error."""

    def __init__(self) -> None:
        self.due, self.width = time.monotonic() + PATIENCE, 0

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + INTERVAL
            self.write(
                f"{task} {done / total:.0%}" if total else f"{task}, step {done}"
            )

    def write(self, text: str) -> None:
        """Replace the line. With no text it is cleared."""
        if text or self.width:
            print(f"\r{text:{self.width}}\r", end="", file=sys.stderr, flush=True)
        self.width = len(text)
