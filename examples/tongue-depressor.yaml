# Odds of 1:4 times a likelihood ratio of 3:1 give odds of 3:4
question: Is the student sick?
hypotheses: [sick, healthy]
prior: "1:4"
findings:
  tongue depressor darkens:
    sensitivity: 90%
    false_positive_rate: 30%
    result: "yes"
