"""The ways of finding and comparing tubes, behind one interface."""
