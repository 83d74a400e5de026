"""The script that the project's interpreter runs for a trial: `launch.py TRIAL ANSWER`."""

import os
import runpy
import sys
import threading

if __name__ == "__main__":
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    # Nothing of the package can be imported until this has loaded it.
    launcher = runpy.run_path(os.path.join(package, "typecheck", "child", "launch.py"))
    threading.Thread(target=launcher["_exit_with_parent"], daemon=True).start()
    launcher["_require_mypy"]()
    launcher["_load_package"]()
    from paramspec_lint.verify.child.trial import answer

    answer(*sys.argv[1:])
