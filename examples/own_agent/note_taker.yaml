server: "{python} -m pytest_toolscore.samples.notes"
arms:
  - {id: direct, agent: "note_taker:answer"}
  - {id: mcp, agent: "note_taker:answer_over_mcp"}
tasks:
  - id: save
    prompt: Save a note titled groceries.
    expected: [{tool: create_note, args: {title: groceries}}]
    state: [{tool: list_notes, contains: groceries}]
