# Two positives and a negative, for an illness that 1 in 100 have
question: Is this person ill?
hypotheses: [ill, well]
prior: 1%
findings:
  first test:
    sensitivity: 99%
    specificity: 95%
    result: positive
  second test:
    sensitivity: 99%
    specificity: 95%
    result: positive
  examination:
    lr: 1/5
