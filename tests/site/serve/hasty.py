"""As the command, but it looks at its sources more often. Its workers import this file too."""

import os

from footfall import cli
from footfall.site.serve import watching

watching.POLL_SECONDS, watching._BLIND_SECONDS = 0.03, 0.1
# A test machine that stalls would otherwise pass for a silent database.
if "KEEPS_DATABASE_SECONDS" not in os.environ:
    watching.DATABASE_SECONDS = 60

if __name__ == "__main__":
    cli.main()
