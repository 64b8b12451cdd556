"""The default engine: the starting hand, tuned by refits and corrected by an online SVM."""
