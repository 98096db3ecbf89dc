"""Task functions for the cluster tests, in a module that worker processes can import."""

import os
import time

import pandas as pd


def report_process(seconds, jobs):
    time.sleep(seconds)
    return {"process": pd.DataFrame({"id": [os.getpid()]})}


def die(jobs):
    os._exit(1)
