"""The bad threshold, the performance window, and whether the months are whole."""
