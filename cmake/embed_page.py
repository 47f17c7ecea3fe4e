"""Joins the web page's files into one document, as the C strings that src/ui/page.h declares.

usage: embed_page.py FOLDER OUTPUT
"""

import base64
import hashlib
import sys
from pathlib import Path


def joined(folder: Path, pattern: str) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob(pattern)))


def source_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def c_string(name: str, text: str) -> str:
    return f"const char {name}[] = {{{','.join(f'(char){byte}' for byte in text.encode())},0}};\n"


def main(folder: Path, output: Path) -> None:
    style, script = joined(folder, "*.css"), '"use strict";\n' + joined(folder, "*.js")
    policy = (
        f"default-src 'none'; script-src {source_hash(script)}; style-src {source_hash(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    document = joined(folder, "page.html")
    for name, text in {"POLICY": policy, "STYLE": style, "SCRIPT": script}.items():
        document = document.replace(f"@{name}@", text)
    start, end = document.split("@REPORT@")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(c_string("page_policy", policy) + c_string("page_start", start) + c_string("page_end", end))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
