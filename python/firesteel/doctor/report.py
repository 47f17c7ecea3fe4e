"""Runs the native doctor, and shows its report in a terminal or a notebook."""

import dataclasses
import html
import json
import os
import subprocess
from typing import Any

from firesteel import paths

COLORS = {"high": "#d1242f", "medium": "#bf8700", "low": "#0969da"}


@dataclasses.dataclass(frozen=True)
class Finding:
    rule: str
    severity: str
    title: str
    node: str
    evidence: str
    fix: str
    code: str
    firesteel: str = ""
    """On a Firesteel session: what Firesteel did about it."""
    line: str = ""
    """On a Firesteel session: the script's name, a line's number and its text."""

    @classmethod
    def of_json(cls, fields: dict[str, Any]) -> "Finding":
        line = "{file}:{line}: {text}".format(**fields["place"]) if "place" in fields else ""
        return cls(
            **{field.name: fields[field.name] for field in dataclasses.fields(cls) if field.name in fields}, line=line
        )

    def _repr_html_(self) -> str:
        text = {name: html.escape(value) for name, value in dataclasses.asdict(self).items()}
        remedy = f"<p><b>Firesteel:</b> {text['firesteel']}</p>" if self.firesteel else ""
        color = COLORS[self.severity]
        return (
            f'<div style="border-left: 4px solid {color}; padding-left: 1em; margin: 1em 0">'
            f'<p><b style="color: {color}">{text["severity"]}</b> <b>{text["title"]}</b> ({text["rule"]})</p>'
            f"<p><code>{text['line'] or text['node']}</code></p>"
            f"<p>{text['evidence']}</p><p><b>Fix:</b> {text['fix']}</p>"
            f"<pre>{text['code']}</pre>{remedy}</div>"
        )


def run_doctor(path: str, text: bytes, output_format: str) -> str:
    command = [paths.executable(), "doctor", "--format", output_format, "--", path]
    result = subprocess.run(command, input=text, capture_output=True)
    if result.returncode != 0:
        raise ValueError(result.stderr.decode(errors="replace").strip())
    return result.stdout.decode()


class Report:
    """`findings` are ranked, the worst first. `data` is all that `firesteel doctor --format json` prints."""

    def __init__(self, path: str, text: bytes) -> None:
        self._path, self._text = path, text
        self.data: dict[str, Any] = json.loads(run_doctor(path, text, "json"))
        self.findings = [Finding.of_json(finding) for finding in self.data["findings"]]
        self.notes: list[str] = self.data["notes"]

    @classmethod
    def of_text(cls, plan: str) -> "Report":
        return cls("-", plan.encode(errors="replace"))

    @classmethod
    def of_path(cls, path: str | os.PathLike[str]) -> "Report":
        return cls(os.path.abspath(path), b"")

    def __repr__(self) -> str:
        return run_doctor(self._path, self._text, "text").rstrip()

    def _repr_html_(self) -> str:
        findings = "".join(finding._repr_html_() for finding in self.findings) or "<p>No findings.</p>"
        return findings + "".join(f"<p><i>{html.escape(note)}</i></p>" for note in self.notes)
