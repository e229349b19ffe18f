from collections.abc import Callable, Iterator
from typing import Any

VERSION: str

class Handle: ...

class Call:
    def __init__(
        self,
        job: str,
        inputs: dict[str, str | tuple[str, Callable[[int, int], bytes], str | None]],
        options: list[tuple[str, str]],
        handle: Handle | None,
    ) -> None: ...
    def run(
        self,
        progress: Callable[[str, int, int | None], object],
        spread: Callable[[str, int], Iterator[list[bytes | str]]] | None,
    ) -> dict[str, Any]: ...

class Server:
    def __init__(self, call: Call, task: str) -> None: ...
    def parts(self, start: int, end: int) -> list[bytes | str]: ...

def command(arguments: list[str]) -> int: ...
