"""From vectors to scores: a similarity, an SVM or a ridge regression."""
