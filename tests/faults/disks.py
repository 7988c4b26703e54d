"""A real file system that can be filled, or made read-only."""

import errno
import subprocess
from contextlib import contextmanager


class Disk:
    def __init__(self, path):
        self.path = path

    def fill(self):
        with (self.path / "filler").open("ab", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(65_536))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def free(self):
        (self.path / "filler").unlink()

    @contextmanager
    def full(self):
        self.fill()
        try:
            yield
        finally:
            self.free()

    @contextmanager
    def read_only(self):
        self._remount("ro")
        try:
            yield
        finally:
            self._remount("rw")

    def _remount(self, mode):
        subprocess.run(["mount", "-o", f"remount,{mode}", self.path], check=True, timeout=30)
