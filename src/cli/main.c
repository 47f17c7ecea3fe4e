#include "cli/cli.h"

int main(int argc, char **argv) { return firesteel_main(argc, argv); }
