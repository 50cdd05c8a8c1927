"""The services under test: connections, faults, probes and the proxy."""
