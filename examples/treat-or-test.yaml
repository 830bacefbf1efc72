# Treat, wait or test? The cheap, poor test beats the dear, good one
#
# Try `deciban next` on it.
question: Should this patient be treated?
hypotheses: [ill, well]
prior: 20%
losses:
  treat: {ill: 0, well: 25}
  wait: {ill: 75, well: 0}
findings:
  scan:
    sensitivity: 99%
    specificity: 99%
    cost: 14
  dipstick:
    sensitivity: 60%
    specificity: 70%
