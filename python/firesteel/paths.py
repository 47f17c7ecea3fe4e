"""Where the parts of an installation are."""

import os
import sys

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def executable() -> str:
    """The native program. FIRESTEEL_BINARY names another, such as a development build."""
    return os.environ.get("FIRESTEEL_BINARY") or os.path.join(PACKAGE, "native", "firesteel")


def library() -> str:
    return os.path.join(os.path.dirname(executable()), "libfiresteel.so")


def host_environment() -> dict[str, str]:
    """The wheel's libraries look for zones and certificates where Debian keeps them."""
    variables = {}
    if not os.path.isdir("/usr/share/zoneinfo"):
        import importlib.resources

        variables["TZDIR"] = str(importlib.resources.files("tzdata") / "zoneinfo")
    if not os.path.exists("/etc/ssl/certs/ca-certificates.crt"):
        import ssl

        if certificates := ssl.get_default_verify_paths().cafile:
            variables["SSL_CERT_FILE"] = certificates
    return variables | dict(os.environ)


def server_environment() -> dict[str, str]:
    """Tells the server to run Python functions with this interpreter."""
    return {"FIRESTEEL_PYTHON": sys.executable, **host_environment()}


def prefer_own_adapters() -> None:
    """Makes `import delta` find our package, since the one on PyPI calls into a JVM."""
    adapters = os.path.join(PACKAGE, "adapters")
    if adapters not in sys.path:
        sys.path.insert(0, adapters)


def prefer_own_client() -> None:
    """Makes `import pyspark` find the client inside the wheel, whatever else is installed. A checkout has none."""
    client = os.path.join(PACKAGE, "client")
    if "pyspark" not in sys.modules and os.path.isdir(client) and client not in sys.path:
        sys.path.insert(0, client)
