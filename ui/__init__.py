"""The wizard. It runs the registered algorithms, and computes nothing itself."""
