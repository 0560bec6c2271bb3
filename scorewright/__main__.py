import sys

from scorewright.cli.main import console

sys.exit(console())
