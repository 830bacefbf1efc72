# Three diagnoses, a measurement and a symptom, with made-up figures
question: Flu, a cold, or neither?
hypotheses: [flu, cold, well]
prior:
  flu: 20%
  cold: 30%
  well: rest
findings:
  temperature:
    distribution:
      flu: normal(39, 0.8)
      cold: normal(37.8, 0.5)
      well: normal(36.9, 0.4)
    result: 38.4
  aches:
    outcomes:
      "yes": {flu: 90%, cold: 50%, well: 10%}
      "no": {flu: 10%, cold: 50%, well: 90%}
    result: "yes"
