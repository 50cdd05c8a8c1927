import sys

from pytest_toolscore.cli import main

sys.exit(main())
