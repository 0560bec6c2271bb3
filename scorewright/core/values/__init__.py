"""How text, columns, weights and months are read, the same way everywhere."""
