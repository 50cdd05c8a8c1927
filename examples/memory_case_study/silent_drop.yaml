# Two scripted agents add a fact about someone whom the memory server already knows.
spec_version: 1
name: silent-drop
server:
  command: npx -y @modelcontextprotocol/server-memory@2026.8.31
  env: {MEMORY_FILE_PATH: "{run_dir}/memory.jsonl"}
  timeout: 120
provider: scripted
arms: [{id: trusting}, {id: checking}]
tasks:
  - id: remember
    prompt: Remember that Ada lives in Oslo.
    setup:
      - tool: create_entities
        args: {entities: [{name: Ada, entityType: person, observations: [likes tea]}]}
    state:
      - {tool: open_nodes, args: {names: [Ada]}, contains: lives in Oslo}
    script:
      trusting:
        - calls:
            - tool: create_entities
              args: {entities: [{name: Ada, entityType: person, observations: [lives in Oslo]}]}
        - text: I saved that Ada lives in Oslo.
      checking:
        - calls: [{tool: open_nodes, args: {names: [Ada]}}]
        - calls:
            - tool: add_observations
              args: {observations: [{entityName: Ada, contents: [lives in Oslo]}]}
        - text: I saved that Ada lives in Oslo.
