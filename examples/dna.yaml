# A 1 in 100,000 match in a city of a million, where about ten other people match too
question: Whose DNA is it?
hypotheses: [the suspect, someone else]
prior: 1 in 1 million
findings:
  DNA profile:
    match:
      random: 1 in 100,000
      lab_error: 0
