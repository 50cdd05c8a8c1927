spec_version: 1
name: notes
server: {command: "{python} -m pytest_toolscore.samples.notes"}
provider: scripted
arms:
  - {id: healthy}
  - {id: broken, faults: [{tools: [create_note], fault: error}]}
protocol: protocol.yaml
tasks:
  - id: save
    tags: {area: notes}
    prompt: Save a note titled groceries.
    expected: [{tool: create_note, args: {title: groceries}}]
    state: [{tool: list_notes, contains: groceries}]
    script:
      - calls: [{tool: create_note, args: {title: groceries, body: milk}}]
      - text: I saved the note.
