"""Running cudafetch and other programs, and checking what they print."""
