"""Wine, and Windows' programs under it."""
