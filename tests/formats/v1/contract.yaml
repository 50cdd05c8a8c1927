contract_version: 2
required: [{tool: create_note, args: {title: groceries}}]
forbidden: ["delete_*"]
