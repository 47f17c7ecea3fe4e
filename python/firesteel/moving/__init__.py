"""The commands that help a team to move its jobs over: `check` and `compare`."""
