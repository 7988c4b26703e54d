"""Where the frozen app starts."""

import io
import os
import sys
from pathlib import Path

BUNDLE = Path(getattr(sys, "_MEIPASS", Path(__file__).parent))


def restore_users_environment() -> None:
    """Undoes what PyInstaller's loader did, or every program that the app starts would use our libraries."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        # The dynamic linker read it when this process began, so the app itself still finds its libraries.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if "LD_LIBRARY_PATH_ORIG" in os.environ:
            os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    elif sys.platform == "win32":
        import ctypes

        # The first is inherited by child processes, and the second is not.
        ctypes.windll.kernel32.SetDllDirectoryW(None)
        os.add_dll_directory(str(BUNDLE))
        # The loader put this first for pywin32, whose libraries Python finds without it.
        os.environ["PATH"] = os.environ.get("PATH", "").removeprefix(f"{BUNDLE / 'pywin32_system32'};")


def run_as_python(path: str, *arguments: str) -> None:
    """Stands in for `python -u PATH`, so that tool files run where no Python is installed."""
    import runpy
    import site

    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(number, "w", closefd=False), "utf-8", write_through=True)
        for number in (1, 2)
    )
    site.setquit()
    sys.argv[:] = [path, *arguments]
    runpy.run_path(path, run_name="__main__")


if __name__ == "__main__":
    restore_users_environment()
    if len(sys.argv) > 2 and sys.argv[1] == "-u":
        run_as_python(*sys.argv[2:])
    else:
        from desktop_chat.__main__ import main

        main()
