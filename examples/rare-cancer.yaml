# A good test for a rare cancer: false alarms outnumber true ones 50 to 1
question: Does this person have the cancer?
hypotheses: [cancer, no cancer]
prior: 1 in 1,000
findings:
  blood test:
    sensitivity: 95%
    specificity: 95%
    result: positive
