"""The `clinquorum` command, which is also `manage.py`."""

import gc
import os
import sys

from django.core.management import execute_from_command_line

from clinquorum import __version__
from clinquorum.core.errors import Refusal


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(__version__)
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinquorum.settings")
    # The settings choose the data folder, and they load before a command sees its arguments.
    if arguments[:1] == ["serve"] and "--demo" in arguments:
        os.environ["CLINQUORUM_DEMO"] = "true"
    try:
        execute_from_command_line(["clinquorum", *arguments])
    except Refusal as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Or Python would search every module for cycles on its way out.
        gc.freeze()
