"""Runs a command and prints its peak resident set in bytes: peak_memory.py COMMAND...

A child's figure starts at its parent's, so the parent has to be as small a process as this one.
"""

import os
import signal
import sys

silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
if os.WIFSIGNALED(status):
    sys.exit(f"crashed ({signal.strsignal(os.WTERMSIG(status))})")
sys.exit(os.WEXITSTATUS(status))
