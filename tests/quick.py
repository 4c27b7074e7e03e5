"""Parts of a study file that make a run quick. More keys of the same table may follow each."""

AGE = """
[age]
permutations = 19
bootstraps = 20
restarts = 2
most_components = 2
"""
FEW_FOLDS = """folds = 3
inner_folds = 2
"""
GROUPS = """
[groups]
permutations = 99
"""
