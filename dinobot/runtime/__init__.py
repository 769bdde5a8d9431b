"""Plumbing that every part needs: errors, options, whole files, processes and Numba's cache."""
