"""Virtual species, whose true range is known, and experiments on them."""
