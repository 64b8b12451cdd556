"""The three ways in which a hand can learn and read, behind one interface."""
