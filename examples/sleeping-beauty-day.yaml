# Sleeping Beauty, if her evidence is that she is awake on a day picked at random
#
# Heads wakes her on one of the two days, and tails on both.
question: Did the coin land heads?
hypotheses: [heads, tails]
prior: "1:1"
findings:
  awake today:
    likelihood:
      heads: 1/2
      tails: 1
