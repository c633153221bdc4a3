{models: [a/b]},
