# A witness who is right 4 times in 5 says blue, in a town where most taxis are green
question: Was the taxi blue?
hypotheses: [blue, green]
prior: 15%
findings:
  witness says blue:
    sensitivity: 80%
    specificity: 80%
    result: "yes"
