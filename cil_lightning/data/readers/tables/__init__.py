"""Labels and splits that stand in tables or lists beside the pictures."""
