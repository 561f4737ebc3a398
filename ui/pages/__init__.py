"""The wizard's pages, a file each."""
