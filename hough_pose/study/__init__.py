"""What the people of a recording did, summed up from the JSON lines that `estimate` wrote."""
