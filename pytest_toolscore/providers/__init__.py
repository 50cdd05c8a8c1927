"""Models behind one interface, with their prices and the budget."""
