# A parent of two is asked whether they have a son, and says yes
question: Are both children boys?
hypotheses: [two boys, one of each, two girls]
prior: "1:2:1"
findings:
  has a son:
    likelihood:
      two boys: 1
      one of each: 1
      two girls: 0
