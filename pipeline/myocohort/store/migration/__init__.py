"""All that is known of format 1: the stores of releases 0.1.0 to 0.3.0, and the shares of 0.3.0.

`analyses/migrating.py` takes a store through these steps, and computes the cohort's results again.
"""
