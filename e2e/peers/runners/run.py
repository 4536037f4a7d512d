"""Runs each program named on standard input, and answers with a line of JSON.

One process serves many programs, so that a framework is imported only once.
"""

import contextlib
import io
import json
import runpy
import sys
import traceback

for line in sys.stdin:
    output, error = io.StringIO(), ""
    try:
        with contextlib.redirect_stdout(output):
            runpy.run_path(line.strip(), run_name="__main__")
    except Exception:  # noqa: BLE001 - the test judges every failure
        error = traceback.format_exc(limit=-3)
    print(json.dumps({"output": output.getvalue(), "error": error}), flush=True)
