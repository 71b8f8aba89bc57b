"""The child process of `simulator_process`."""

import os
import sys

from lakegraph.simulator.process import serve_parent

if __name__ == "__main__":
    serve_parent(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
    os._exit(0)  # Nothing needs saving, and freeing a large estate takes seconds.
