# Two tests studied on the same patients: their negatives weigh less together than added
question: Does the patient have coronary disease?
hypotheses: [disease, no disease]
prior: 50%
findings:
  exercise test:
    result: negative
    cite: Coronary Artery Surgery Study (Weiner et al. 1979)
    studied_in: patients referred for angiography
  chest pain history:
    result: negative
together:
  - findings: [exercise test, chest pain history]
    counts:
      - [positive, positive, 473, 22]
      - [positive, negative, 29, 46]
      - [negative, positive, 81, 44]
      - [negative, negative, 25, 151]
