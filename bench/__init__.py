"""Times Firesteel beside other engines. See README.md."""
