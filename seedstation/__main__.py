import sys

from seedstation.cli.main import main

sys.exit(main())
