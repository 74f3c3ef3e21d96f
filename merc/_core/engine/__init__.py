"""Evaluating closed terms, and finding the successors of states: compiled, and without the GIL.

    values, store, heap   What a value is, where the lasting ones are kept, and each thread's scratch space
    trees                 Sets, bags and updated functions as search trees
    primitives            The built-in operations on values
    translation           From terms to values and back
    code, routines        Instructions, and the table of what has been or can be compiled
    assembler, compiler   From terms and equations to instructions
    evaluator             Runs them
    successors            What a linear process can do in one state
    space                 Numbers the states, with as many threads as there are

Only the *leader*, the thread that made the call from Python, ever compiles or touches a term. A helper thread that
meets such a need, or any failure, raises `GiveBack`, and the leader does that state itself when its turn comes. So
results and errors do not depend on the number of threads.
"""
