"""What `fovea convert` runs. Its arguments are the KEY=VALUE pairs of tools/cli/convert.c."""

import os
import sys

# This folder may belong to a package manager, which would not remove the compiled files.
sys.dont_write_bytecode = True
# The matrices are small, and idle threads of NumPy's would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# For the packages that are imported here, and for the converters that are started from here.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1")

from fovea_convert.command import main  # noqa: E402

sys.exit(main(sys.argv[1:]))
