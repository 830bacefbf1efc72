# Two witnesses who heard one rumour count once
question: Did the shop close early?
hypotheses: [closed early, stayed open]
prior: "1:10"
findings:
  neighbour:
    lr: 5
    shares: the rumour
  postman:
    lr: 5
    shares: the rumour
  last receipt is early:
    lr: 3
