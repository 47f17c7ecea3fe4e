"""Builds a wheel that holds its C libraries and their licences. It runs on Debian, with packaging/requirements.txt."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The engine opens these when it first needs them, so auditwheel cannot see that it does.
LOADED_LATER = ["libcurl.so.4", "libmicrohttpd.so.12"]


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def _run_module(*arguments: str | Path) -> None:
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # for patchelf
    subprocess.run([sys.executable, "-m", *arguments], check=True, env={**os.environ, "PATH": path})


def _package_of(library: Path) -> str:
    """dpkg may know the file under /lib or /usr/lib."""
    return _output("dpkg", "--search", f"*/{library.parent.name}/{library.resolve().name}").partition(":")[0]


def _add_libraries(native: Path) -> None:
    later = [Path(_output("cc", f"-print-file-name={name}").strip()) for name in LOADED_LATER]
    needed = re.findall(r"=> (/\S+)", _output("ldd", native / "libfiresteel.so", *later))
    for library in later:
        shutil.copy(library, native)
    (native / "licences").mkdir()
    for package in {_package_of(Path(library).resolve()) for library in [*later, *needed]}:
        shutil.copy(f"/usr/share/doc/{package}/copyright", native / "licences" / package)
    shutil.copytree("/usr/share/common-licenses", native / "licences" / "common-licenses")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the wheel goes")
    destination = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        _run_module("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", work, ROOT)
        (wheel,) = work.glob("*.whl")
        _run_module("wheel", "unpack", "--dest", work / "unpacked", wheel)
        (contents,) = (work / "unpacked").iterdir()
        _add_libraries(contents / "firesteel" / "native")
        _run_module("wheel", "pack", "--dest-dir", work, contents)
        _run_module("auditwheel", "repair", "--wheel-dir", destination, wheel)


if __name__ == "__main__":
    main()
