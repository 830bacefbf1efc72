# The same witness, but was it this blue taxi, one of 15 among the town's 100?
question: Was it this particular taxi?
hypotheses: [this taxi, another blue taxi, a green taxi]
prior: "1:14:85"
findings:
  witness says blue:
    likelihood:
      this taxi: 80%
      another blue taxi: 80%
      a green taxi: 20%
