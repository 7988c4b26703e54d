"""Makes this process, and all that it starts, end when the app lets go or dies."""

import os
import signal
import sys


def attach(leash: str) -> None:
    if sys.platform == "win32":
        _join_job(leash)
    else:
        _start_guard(int(leash))


def _start_guard(pipe: int) -> None:
    # A process, because a thread never gets to run while a tool is stuck in C code.
    if os.fork() == 0:
        try:
            os.closerange(0, 3)
            os.read(pipe, 1)
        finally:
            os.killpg(0, signal.SIGKILL)
    os.close(pipe)


def _join_job(name: str) -> None:
    import ctypes
    from ctypes.wintypes import HANDLE

    assign_process = 1
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.OpenJobObjectW.restype = kernel.GetCurrentProcess.restype = HANDLE
    job = HANDLE(kernel.OpenJobObjectW(assign_process, False, name))
    if not kernel.AssignProcessToJobObject(job, HANDLE(kernel.GetCurrentProcess())):
        raise ctypes.WinError(ctypes.get_last_error())
    kernel.CloseHandle(job)  # The app's handle must be the last.
