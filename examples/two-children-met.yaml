# You meet one of two children at random, and he is a boy
question: Are both children boys?
hypotheses: [two boys, one of each, two girls]
prior: "1:2:1"
findings:
  the child met is a boy:
    likelihood:
      two boys: 1
      one of each: 1/2
      two girls: 0
