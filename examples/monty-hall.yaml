# You chose door one. The host, who never reveals the car, opens door three
question: Where is the car?
hypotheses: [door one, door two, door three]
prior: "1:1:1"
findings:
  host opens door three:
    likelihood:
      door one: 1/2   # he had two doors to choose from
      door two: 1     # he had no choice
      door three: 0
