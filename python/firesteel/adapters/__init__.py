"""Stand-ins for packages that need a JVM. `firesteel run` puts this folder on the module path."""
