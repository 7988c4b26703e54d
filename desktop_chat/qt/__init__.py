"""The window. The only home of PySide6."""

import builtins
import sys
from pathlib import Path

_plain_import = builtins.__import__

# First, or qasync would pick any PyQt that is installed.
import PySide6.QtCore  # noqa: E402

# PySide6 hooks every later import and reads each module's source, for its `__feature__` switches, which
# are not used here. On the SDK's 4,000 modules that costs half a second and 30 MB.
builtins.__import__ = _plain_import

if getattr(sys, "frozen", False):
    # Not through QT_PLUGIN_PATH, which the Qt programs that the app opens would inherit.
    _plugins = Path(PySide6.__file__).parent / ("plugins" if sys.platform == "win32" else "Qt/plugins")
    PySide6.QtCore.QCoreApplication.setLibraryPaths([str(_plugins)])
