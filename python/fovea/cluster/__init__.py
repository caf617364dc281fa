"""The `fovea-cluster` command: a pipeline on many machines, through Ray.

Ray places the work, notices lost machines and tries again. This package says what the pieces are,
and puts their results together.
"""

from ._command import main

__all__ = ["main"]
