"""Machines, and what their users have on them."""
