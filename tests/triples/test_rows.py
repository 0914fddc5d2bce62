import torch
from hypothesis import given
from hypothesis import strategies as st

from pykeen_nested.triples.rows import distinct_rows, find_rows

# The large id makes keys overflow.
ROW = st.tuples(*[st.sampled_from([0, 1, 2, 2**40])] * 3)


def tensor(rows):
    return torch.tensor(rows, dtype=torch.long).view(-1, 3)


@given(st.lists(ROW, max_size=4), st.lists(ROW, max_size=30), st.sampled_from([1, 20]))
def test_rows_are_found_where_a_list_finds_them(rows, table, repeats):
    table = table * repeats
    assert find_rows(tensor(rows), tensor(table)).tolist() == [table.index(row) if row in table else -1 for row in rows]
    assert torch.equal(distinct_rows(tensor(table)), tensor(list(dict.fromkeys(table))))
