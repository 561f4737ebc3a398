"""Choosing among correlated predictors, and replacing them by principal components."""
