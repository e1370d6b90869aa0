"""`python -m cudafetch`, for an environment whose bin/ is not on PATH."""

import os
import signal
import subprocess
import sys

from . import executable

if sys.platform == "win32":
    # execv would return to the shell at once. The console gives the program its own Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call([executable(), *sys.argv[1:]]))
os.execv(executable(), ["cudafetch", *sys.argv[1:]])
