seed: 7
faults: [{tools: [create_note], calls: [1], fault: error, message: The disk is full.}]
