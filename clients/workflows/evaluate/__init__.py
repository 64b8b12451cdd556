"""Measuring how well a hand reads: what `copista evaluate` and the benchmarks report."""
