# The probes are expected to fail on this release: see docs/probes.md.
server:
  command: npx -y @modelcontextprotocol/server-memory@2026.8.31
  env: {MEMORY_FILE_PATH: "{run_dir}/memory.jsonl"}
  timeout: 120
allow_writes: true
