# A scanner that is right 9 times in 10, among travellers who are nearly all harmless
#
# Try `deciban screen` on it: fewer false alarms take more specificity, not more sensitivity.
question: Is this traveller carrying a weapon?
hypotheses: [armed, unarmed]
prior: "10:100000"
findings:
  scanner:
    sensitivity: 90%
    specificity: 90%
