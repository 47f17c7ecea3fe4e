"""`addFile` and its kin. A file becomes an artifact, and the script gets a copy laid out as a worker's."""

import os
import re
import shutil
import tempfile
from typing import Any

from firesteel.classic import UnsupportedError
from firesteel.worker import files

_FLAGS = {"files": "file", "pyfiles": "pyfile", "archives": "archive"}


class AddedFiles:
    def __init__(self, session: Any, home: str) -> None:
        self._session, self._home = session, home
        self.paths: dict[str, str] = {}  # by artifact name
        self._drafts = tempfile.mkdtemp(dir=home)
        files.forget()

    def add(self, kind: str, location: str, *, recursive: bool = False) -> None:
        path = re.sub(r"^(file|local):(//)?", "", os.fspath(location))
        if "://" in path:
            raise UnsupportedError(f"Adding the remote file `{path}`", "Download it, or read it with `spark.read`.")
        path, _, alias = path.partition("#") if kind == "archives" else (path, "", "")
        path = os.path.abspath(path)
        name, is_folder = os.path.basename(path), os.path.isdir(path)
        if is_folder and not recursive:
            raise IsADirectoryError(f"Added file {path} is a directory and recursive is not turned on.")
        if is_folder:
            kind, name, alias = "archives", f"{name}.zip", name
        suffix = f"#{alias}" if alias else ""
        artifact = f"{kind}/{name}{suffix}"
        if self.paths.get(artifact) == path:
            return  # as in Spark, even if it has changed

        if is_folder:
            source = shutil.make_archive(os.path.join(self._drafts, alias), "zip", path)
        else:
            source = shutil.copy(path, self._drafts)
        self._session.addArtifacts(source + suffix, **{_FLAGS[kind]: True})
        os.makedirs(os.path.join(self._home, kind), exist_ok=True)
        os.replace(source, os.path.join(self._home, artifact))
        self.paths[artifact] = path
        files.install(self._home, list(self.paths))

    def listed(self, *kinds: str) -> list[str]:
        return [f"file:{path}" for artifact, path in self.paths.items() if artifact.partition("/")[0] in kinds]
