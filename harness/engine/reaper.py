"""Cleaning up even when this process is killed."""

import subprocess
import tempfile
from pathlib import Path


class Reaper:
    """Runs a shell command once, at `reap()` or when this process dies, whichever comes first.

    The shell blocks on a pipe that only this process holds, so it needs nobody to be responsive.
    """

    def __init__(self, *command: str) -> None:
        script = ["/bin/sh", "-c", 'read _; "$@" 2>/dev/null', "reaper", *command]
        self.shell = subprocess.Popen(
            script, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )

    def reap(self) -> None:
        if self.shell.stdin:
            self.shell.stdin.close()
        self.shell.wait()


def scratch_folder(parent: Path | str | None) -> tuple[Path, Reaper]:
    """A new private folder for patient data, and the reaper that removes it."""
    folder = Path(tempfile.mkdtemp(dir=parent, prefix="data-")).resolve()
    return folder, Reaper("rm", "-rf", "--", str(folder))
