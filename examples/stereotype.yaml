# A description that fits librarians best, where farmers outnumber them 20 to 1
question: Is the shy, tidy man a librarian?
hypotheses: [librarian, farmer]
prior: "1:20"
findings:
  shy and tidy:
    likelihood:
      librarian: 40%
      farmer: 10%
