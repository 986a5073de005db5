workflow: workflow.json
cases:
  - name: ready at the second poll
    input: {name: web1, image: good}
    mocks:
      create: {}
      poll: [{output: {result: booting}}, {output: {result: ready}}]
    expect:
      output: {ready: web1}
      path: [create, boot.poll, boot.pause, boot.poll#2, boot]

  - name: a server that crashes is deleted
    input: {name: web2, image: broken}
    mocks:
      create: {}
      poll: {output: {result: crashed}}
      undo: {}
    expect:
      error: {message: "web2 was deleted: it crashed while booting"}

  - name: so is one that takes too long
    input: {name: web3, image: stuck, patience: 1s}
    mocks:
      create: {}
      poll: {output: {result: booting}}
      undo: {}
    expect:
      error: {message: "web3 was deleted: the block boot did not end within its timeout"}
