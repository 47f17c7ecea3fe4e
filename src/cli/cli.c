#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: firesteel COMMAND [OPTIONS]\n"
                            "\n"
                            "  run JOB.py [ARGS]   run a PySpark script as it is\n"
                            "  check PATH          list the calls in a code base that are not supported\n"
                            "  compare JOB.py      run a script here and on Spark, and compare the rows\n"
                            "  doctor INPUT        say why a Spark job is slow, from its plan or event log\n"
                            "  sql                 run SQL, from a prompt or a script\n"
                            "  serve               start a Spark Connect server\n"
                            "  functions           list the SQL functions\n"
                            "\n"
                            "  --version           print the version\n"
                            "  --help              print this; each command has its own\n";

int firesteel_main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, "serve") == 0) return cli_serve(argc - 1, argv + 1);
    if (strcmp(command, "sql") == 0) return cli_sql(argc - 1, argv + 1);
    if (strcmp(command, "doctor") == 0) return cli_doctor(argc - 1, argv + 1);
    if (strcmp(command, "functions") == 0) return cli_functions(argc - 1, argv + 1);
    if (strcmp(command, "--version") == 0) {
        puts("firesteel " FIRESTEEL_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(command, "run") == 0 || strcmp(command, "check") == 0 || strcmp(command, "compare") == 0)
        fprintf(stderr, "firesteel: `%s` is part of the Python package: use `python -m firesteel %s`\n", command,
                command);
    else if (argc > 1)
        fprintf(stderr, "firesteel: unknown command '%s'\n%s", command, usage);
    else
        fputs(usage, stderr);
    return EXIT_USAGE;
}
