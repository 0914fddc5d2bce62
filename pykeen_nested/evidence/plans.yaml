# For each kind of statement: how much the graph may propose and each kind of vote cite, and its features, as names of traits.
# A saved model keeps its own copy of its plan, so plans may change. What a trait means may not.
dated:
  limits:
    proposals: 24
    answers: 8
    partners: 24
    close_partners: 4
    their_partners: 6
    direct: 16
    repeat: 2
    habit: 2
    activity: 4
    path: 20
  features:
    strength: ["", relation]
    context:
      - relation
      - given_degree answer_degree
      - pair_count triple_count
      - pair_count given_degree
      - pair_count answer_degree
      - habit_count answer_degree
    direct:
      - ""
      - same gap
      - by gap
      - gap pair_count
      - gap burst
      - relation by
      - relation gap
      - relation by gap
      - plain_relation plain_by
      - plain_relation plain_by gap
      - plain_relation gap
    repeat: ["", gap, relation gap, gap triple_count]
    habit: ["", gap, gap habit_count]
    activity: ["", gap answer_degree, same gap, plain_relation plain_by]
    path: ["", gap then_gap, gap middle_degree, then_gap middle_degree, by then, relation by, relation then]
static:
  limits: {proposals: 24, direct: 8, habit: 1, path: 48}
  features:
    strength: ["", relation]
    context:
      - relation
      - given_degree answer_degree
      - relation answer_degree
      - relation given_degree
      - relation habit_count
      - habit_count answer_degree
    direct: ["", same, relation by, plain_relation plain_by]
    habit: ["", habit_count, relation by, relation habit_count]
    path: ["", middle_degree, by then, relation by, relation then, relation by then, relation by then middle_degree]
nested:
  limits: {fact: 16, join: 4, analogy: 4, use: 8}
  features:
    strength: ["", link]
    context: [link, link equal, link equal relation relation2, link uses, link uses2, link column]
    fact:
      - ""
      - same
      - link by
      - link same
      - link same equal
      - link same equal relation relation2
      - link same relation relation2 head
      - link same relation relation2 tail
      - link same uses uses2
    join: ["", link crossing by, link crossing by equal, link crossing by equal relation relation2]
    analogy: ["", link crossing, link alike, link alike equal, link crossing count]
    use: ["", same, link end by same, link end by count]
    chain: ["", link end by then]
