"""The `firesteel` command. All but `run`, `check` and `compare` is the native program."""

import os
import sys

from firesteel import paths


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        from firesteel import launcher

        launcher.run(sys.argv[2:])
        return
    if sys.argv[1:2] in (["check"], ["compare"]):
        from firesteel.moving import check, compare

        (check if sys.argv[1] == "check" else compare).main(sys.argv[2:])
        return
    try:
        os.execve(paths.executable(), ["firesteel", *sys.argv[1:]], paths.server_environment())
    except OSError as error:
        sys.exit(f"firesteel: cannot start {paths.executable()}: {error.strerror}")


if __name__ == "__main__":
    main()
