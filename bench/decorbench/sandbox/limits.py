"""How much of the machine one sandbox may use."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

MB = 2**20

Amount = Annotated[int, Meta(ge=1, le=10**9)]
Limit = Literal[
    "memory limit",
    "process limit",
    "disk limit",
    "file count limit",
    "file size limit",
    "output limit",
]

#: The key under `[budget]` that sets each limit.
KEYS: dict[Limit, str] = {
    "memory limit": "memory_mb",
    "process limit": "processes",
    "disk limit": "disk_mb",
    "file count limit": "files",
    "file size limit": "file_mb",
    "output limit": "output_mb",
}


@dataclass(frozen=True, kw_only=True)
class ResourceLimits:
    #: The memory that all processes use together. Address space that is only reserved is free.
    memory_mb: Amount = 4096
    #: The processes and threads that exist at one time.
    processes: Amount = 2048
    #: The size of the files that were written since the sandbox opened, wherever they are.
    disk_mb: Amount = 2048
    #: The number of those files, folders included.
    files: Amount = 100_000
    file_mb: Amount = 1024
    #: The output of one command. Far less of it is kept.
    output_mb: Amount = 256

    @property
    def most_memory_mb(self) -> int:
        """Files in /tmp and in the home folder are held in memory too."""
        return self.memory_mb + self.disk_mb

    def of(self, limit: Limit) -> int:
        allowed: int = getattr(self, KEYS[limit])
        return allowed
