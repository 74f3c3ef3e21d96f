"""What the stages hand to each other, so that none needs to know how another works.

The checker makes `data.Data` and `processes.Processes`, and the lineariser a `linear.Linear`. All their expressions are
terms in one pool: integers, which are equal if the expressions are. `term_text.py` turns terms back into text.
"""
