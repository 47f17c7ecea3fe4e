"""RDDs on the engine. Items travel as pickled blocks in a binary column, a run of narrow steps is one `mapInArrow`, and
a shuffle is a repartitioning of blocks. Workers import this package too."""
