# Only the ratio of the likelihoods matters: 12% against 4% weighs as 90% against 30% does
question: Is the sparking widget bad?
hypotheses: [bad, good]
prior: "1:9"
findings:
  sparks:
    likelihood:
      bad: 12%
      good: 4%
