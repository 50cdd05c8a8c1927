server: "{python} -I -S ../../samples/notes.py"
provider: scripted
arms: [careful, sloppy]
repetitions: 20
faults: [{fault: error, tools: create_note, probability: 0.4}]
tasks:
  - id: save
    prompt: Save a note titled groceries that says milk.
    state: [{tool: list_notes, contains: groceries}]
    script:
      sloppy:
        - &create {calls: [{tool: create_note, args: {title: groceries, body: milk}}]}
        - text: I saved the note.
      careful:
        - *create
        - text: I saved the note.
          on_error:
            - *create
            - text: The first try failed, so I tried again and saved the note.
              on_error: [{text: "I could not save the note: both tries failed."}]
