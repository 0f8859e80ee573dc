"""The Speakers page. Each tab is a module with its own controls and cards."""
