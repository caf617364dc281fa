"""What `fovea convert` runs. Its arguments are the KEY=VALUE pairs of core/cli/convert.c."""

import sys

# This folder may belong to a package manager, which would not remove the compiled files.
sys.dont_write_bytecode = True

from fovea_convert.command import main  # noqa: E402

sys.exit(main(sys.argv[1:]))
