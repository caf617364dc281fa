"""NumPy, imported on first use.

That import takes longer than all the rest of the start, and neither the command nor a loop that
reads only objects needs it.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["NDArray", "np"]

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
else:

    class _OnDemand:
        def __getattr__(self, name):
            found = vars(self)[name] = getattr(importlib.import_module("numpy"), name)
            return found

    np = _OnDemand()
    NDArray = None  # it stands only in annotations, which are not evaluated
