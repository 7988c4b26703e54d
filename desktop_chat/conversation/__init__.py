"""Messages, the tree, call records, events and the API's history rules. No I/O."""
