"""Each kind of source, its synthetic packages, and a server for it."""
