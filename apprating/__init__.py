"""Audit the age ratings of app store listings.

Importing this package lets `AutoModel`, `AutoProcessor` and `pipeline("app-rating")` load a rater with no
`trust_remote_code`.
"""

import sys
from pathlib import Path

# Registering imports PyTorch, which takes seconds. The command line does it later, and only if it needs a model.
_IS_COMMAND_LINE = Path(sys.argv[0]).stem == "apprating" or (sys.argv[0] == "-m" and "apprating" in sys.orig_argv)
if not _IS_COMMAND_LINE:
    import modeling_apprating.registration  # noqa: F401
