"""Worker processes end with the process that started them."""

import subprocess
import sys

import psutil
import pytest

_PROGRAM = """
import os, time
from loky import ProcessPoolExecutor
from oddcam import parallel

def as_on_windows():
    os.getppid = lambda parent=os.getppid(): parent
    parallel.serve_parent()

pool = ProcessPoolExecutor(1, initializer=as_on_windows)
print(pool.submit(os.getpid).result(), flush=True)
pool.submit(time.sleep, 60).result()
"""


def test_a_worker_ends_with_a_killed_parent_whose_id_it_still_has():
    with subprocess.Popen([sys.executable, "-c", _PROGRAM], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        if psutil.wait_procs([worker], 10)[1] and worker.status() != psutil.STATUS_ZOMBIE:
            worker.kill()
            pytest.fail("the worker lives on")
