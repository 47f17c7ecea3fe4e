/* The `firesteel` command. */
#pragma once

/* Returns the exit status. */
__attribute__((visibility("default"))) int firesteel_main(int argc, char **argv);

enum { EXIT_USAGE = 2 };

/* `argv[0]` is the command's name. */
int cli_serve(int argc, char **argv);
int cli_functions(int argc, char **argv);
int cli_sql(int argc, char **argv);
int cli_doctor(int argc, char **argv);
