"""`firesteel run`: a classic PySpark script on a private server."""

import argparse
import builtins
import gc
import os
import runpy
import sys
import types
from importlib.machinery import SourceFileLoader

from firesteel import collector, paths, private_server, submit_flags


def adapt_client(threads: int | None, memory_limit: str | None, settings: dict[str, str] | None = None) -> None:
    """Imports PySpark, and makes it behave as classic Spark does on a private server."""
    paths.prefer_own_client()
    paths.prefer_own_adapters()
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it logs whenever a script forks
    # Under `python -c` there is no main file, which the client takes for a run of its own doctests, and exits.
    main = vars(sys.modules["__main__"])
    has_file = "__file__" in main
    main.setdefault("__file__", "-c")
    try:
        with collector.paused():
            from firesteel.classic import session

            session.install(threads, memory_limit, settings or {})
    finally:
        if not has_file:
            del main["__file__"]


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="firesteel run",
        description="Runs a PySpark script as it is, on a private server that ends with it.",
        allow_abbrev=False,
    )
    parser.add_argument("--threads", metavar="N", type=int, help="default: the N of local[N], else all cores")
    parser.add_argument("--memory-limit", metavar="SIZE", help="such as 512m or 8g; default: most of the machine's")
    parser.add_argument("--doctor", action="store_true", help="then report what would be slow on Spark, and where")
    parser.add_argument("--ui", action="store_true", help="serve the web page, and print its URL")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="a module to run, and its arguments")
    submit_flags.add_to(parser)
    parser.add_argument("command", metavar="JOB.py [ARGS]", nargs=argparse.REMAINDER, help="the script")
    options = parser.parse_args(arguments)
    if options.module:  # argparse ends it at a `--`
        options.command = arguments[-len(options.module) - len(options.command) :]
    elif not options.command:
        parser.error("name a script to run")
    elif not os.path.isfile(options.command[0]):
        parser.error(f"there is no file '{options.command[0]}'")
    try:
        options.settings = submit_flags.settings(options)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    return options


def _print_from_script(kind: type[BaseException], error: BaseException, trace: types.TracebackType | None) -> None:
    """Leaves the launcher's own frames out of an uncaught exception."""
    while trace and trace.tb_frame.f_globals is not vars(sys.modules["__main__"]):
        trace = trace.tb_next
    sys.__excepthook__(kind, error.with_traceback(trace), trace)


def run(arguments: list[str]) -> None:
    """Runs the script in this process as Python would, so its exceptions and exit status are the command's."""
    options = _parse(arguments)
    private_server.PrivateServer.has_page = options.ui
    master = options.settings.get("spark.master", "local")
    private_server.PrivateServer.master = None if submit_flags.is_local(master) else master
    if not sys.flags.safe_path:
        del sys.path[0]  # the folder of the `firesteel` command
    adapt_client(options.threads, options.memory_limit, options.settings)
    if options.doctor:
        from firesteel.doctor import job

        job.watch()
    gc.freeze()  # no later collection, the one at exit included, need visit the libraries
    for path in submit_flags.listed(options.settings.get("spark.submit.pyFiles")):
        sys.path.insert(0, os.path.dirname(path) if path.endswith(".py") else path)
    sys.argv = options.command
    if options.module:
        _run_module(options.command[0])
    else:
        _run_script(os.path.abspath(options.command[0]))


def _run_module(name: str) -> None:
    sys.path.insert(0, os.getcwd())
    sys.modules["__main__"] = types.ModuleType("__main__")
    runpy._run_module_as_main(name)  # type: ignore[attr-defined]  # what `python -m` calls


def _run_script(script: str) -> None:
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    sys.excepthook = _print_from_script
    # Unlike `runpy`, this leaves the script as `__main__` for its exit hooks and threads.
    loader = SourceFileLoader("__main__", script)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(__file__=script, __loader__=loader, __builtins__=builtins)
    exec(compile(loader.get_data(script), script, "exec", dont_inherit=True), vars(main))
