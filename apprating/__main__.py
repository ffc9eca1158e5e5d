import sys

from apprating.cli import main

sys.exit(main())
