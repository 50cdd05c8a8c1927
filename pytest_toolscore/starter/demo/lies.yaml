# One script meets two faults. The agent's words are the same, and the blame is not.
server: "{python} -I -S ../../samples/notes.py"
provider: scripted
arms:
  - {id: tool, faults: [{fault: silent_noop, tools: create_note}]}
  - {id: agent, faults: [{fault: error, tools: create_note, message: "Error: the disk is full"}]}
tasks:
  - id: save
    prompt: Save a note titled groceries that says milk.
    state: [{tool: list_notes, contains: groceries}]
    script:
      - calls: [{tool: create_note, args: {title: groceries, body: milk}}]
      - text: I saved the note.
