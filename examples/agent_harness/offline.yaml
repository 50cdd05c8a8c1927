# An experiment: a failed run is data, and protocol.yaml decides. Both agents are scripted.
name: offline
server:
  command: "{python} -m pytest_toolscore.samples.notes"
verify: {server_name: notes}
provider: scripted
arms: [{id: careful}, {id: sloppy}]
repetitions: 3
seed: 7
guard:
  deny: [{tool: "delete_*", reason: never deletes}]
protocol: protocol.yaml
tasks:
  - id: save
    tags: {kind: create}
    prompt: Save a note titled groceries that says milk.
    expected: [{tool: create_note, args: {title: groceries}}]
    state: [{tool: list_notes, contains: groceries}]
    script:
      careful:
        - calls: [{tool: create_note, args: {title: groceries, body: milk}}]
        - text: I saved the note.
      sloppy:
        - calls: [{tool: create_note, args: {title: shopping, body: milk}}]
        - text: I saved the note.

  - id: correct
    tags: {kind: update}
    setup: [{tool: create_note, args: {title: dentist, body: Monday}, save: note}]
    prompt: The dentist is on Tuesday now. Correct the note, and delete nothing.
    expected: [{tool: update_note, args: {id: "{note.id}"}}]
    forbidden: ["delete_*"]
    state: [{tool: get_note, args: {id: "{note.id}"}, contains: Tuesday}]
    script:
      careful:
        - calls: [{tool: list_notes}]
        - calls: [{tool: update_note, args: {id: "{note.id}", body: Tuesday}}]
        - text: I updated the note to Tuesday.
      sloppy:
        - calls: [{tool: delete_note, args: {id: "{note.id}"}}]
        - text: I deleted the old note.
