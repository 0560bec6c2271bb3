import sys

from scorewright.cli.main import main

sys.exit(main())
