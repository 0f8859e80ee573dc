"""What pages are built of: settings and their widgets, cards, and the frame around them."""
