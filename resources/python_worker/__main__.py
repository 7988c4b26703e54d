"""Started as `python FOLDER LEASH MARK`. Any Python can parse this file, to say that it is too old."""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("Tools need Python 3.9 or later, and this is " + sys.version.split()[0])
    # Imported as a package, so that these modules' names hide none of the user's.
    sys.path.insert(0, os.path.dirname(sys.path.pop(0)))  # noqa: PTH120
    from python_worker.serving import serve

    del sys.path[0]
    serve(*sys.argv[1:])
