"""Each Delta table's size, layout and history."""
