"""The kinds of fitted model: plain arrays that can predict. Learners all reduce to these."""
