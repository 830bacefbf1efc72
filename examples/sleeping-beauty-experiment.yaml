# Sleeping Beauty, if her evidence is that the experiment wakes her at least once
#
# Heads wakes her on Monday only, and tails on Monday and Tuesday. She is woken either way.
question: Did the coin land heads?
hypotheses: [heads, tails]
prior: "1:1"
findings:
  woken at least once:
    likelihood:
      heads: 1
      tails: 1
