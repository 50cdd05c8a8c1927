"""The exchange's customers: buyers make the market, the adversary probes it, publishers read it."""
