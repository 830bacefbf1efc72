# A positive mammogram, which most people take to mean far more than it does
question: Does this woman have breast cancer?
hypotheses: [cancer, no cancer]
prior: 1%
findings:
  mammogram:
    sensitivity: 90%
    specificity: 91%
    result: positive
