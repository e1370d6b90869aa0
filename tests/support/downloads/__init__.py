"""Real packages and programs, fetched or built once and then cached."""
