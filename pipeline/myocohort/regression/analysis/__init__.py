"""Motion against age for one group of subjects, cut into calls that can run anywhere and in any order.

Their results are named as the store's variables are.
"""
