"""The process that holds one hand. The front imports only `link` and `pages`: no numba."""
