# A match with laboratory error and a brother, reported without a prior
question: Whose DNA is it?
hypotheses: [the suspect, his brother, a stranger]
findings:
  DNA profile:
    match:
      random:
        his brother: 1 in 2,000
        a stranger: 1 in 1 billion
      lab_error: 1 in 10,000
