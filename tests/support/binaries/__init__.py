"""Small libraries and programs for the real loaders."""
