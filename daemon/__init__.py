"""The daemon: a worker process for each hand in memory, and a light main process, the front.

The front holds the sockets and writes the journal. It never loads the learner, so it answers while
one is busy, and sees one crash or hang.
"""
