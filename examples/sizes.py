"""Generate a chain of N one-place buffers for N = 2 to 8, and tabulate the sizes."""

import merc


def chain(n: int) -> str:
    cells = " || ".join(f"Cell({i})" for i in range(n))
    return f"""
        act  get, put, pass, enter, leave: Nat # Bool;
        proc Cell(i: Nat) = sum bit: Bool .
               ((i == 0) -> enter(i, bit) <> get(i, bit)) .
               ((i == {n - 1}) -> leave(i, bit) <> put(i + 1, bit)) . Cell();
        init allow({{enter, pass, leave}}, comm({{put|get -> pass}}, {cells}));
    """


print("N  parameters  summands  states  transitions")
for n in range(2, 9):
    lps = merc.linearise(merc.loads(chain(n)))
    lts = merc.explore(lps)
    print(f"{n}  {len(lps.parameters):10}  {len(lps.summands):8}  {lts.states:6}  {lts.transitions:11}")
