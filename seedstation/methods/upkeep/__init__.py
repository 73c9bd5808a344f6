"""Living with a method: testing, revising, adjusting and transferring it, and what the station keeps for that."""
