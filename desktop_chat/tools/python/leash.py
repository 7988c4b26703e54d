"""A handle whose closing ends a worker and all that it started.

The system closes it when the app dies, however that happens. The worker's end is its own leash.py.
"""

import contextlib
import os
import signal
import sys
from typing import Any

if sys.platform == "win32":
    import subprocess
    import uuid

    import win32job  # pywin32 comes with mcp.

    class Leash:
        """A job object, which the worker joins by name."""

        def __init__(self) -> None:
            self.argument = f"desktop-chat-{uuid.uuid4()}"
            self.options: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
            self._job = win32job.CreateJobObject(None, self.argument)
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, kind, limits)

        def close(self, pid: int | None) -> None:
            self._job.Close()
            if pid is not None:
                with contextlib.suppress(OSError):  # It had joined the job, and is gone.
                    os.kill(pid, signal.SIGTERM)

else:

    class Leash:
        """A pipe, which a guard in the worker's process group waits on."""

        def __init__(self) -> None:
            self._ends = os.pipe()
            self.argument = str(self._ends[0])
            self.options: dict[str, Any] = {"pass_fds": self._ends[:1], "start_new_session": True}

        def close(self, pid: int | None) -> None:
            if pid is not None:
                # The group is gone already. macOS refuses where only zombies are left.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
            for end in self._ends:
                os.close(end)
