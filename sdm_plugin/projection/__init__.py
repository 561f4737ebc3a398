"""Taking a model to other times and places, and what its range loses and gains there."""
