"""What users declare: studies, contracts, protocols and faults."""
