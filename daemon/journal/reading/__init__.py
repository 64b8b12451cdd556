"""Stores reads and their events, chooses what to read again, and searches.

A read is a request, and a reading is its result. A trace is the graph of all the likely texts of an
image, from which search finds words that the best reading got wrong. A sketch sums up the
traces of a page, and tells a search which lines it may skip.
"""
