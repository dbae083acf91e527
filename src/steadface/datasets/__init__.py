"""Where photographs come from: photo sets, folders and videos."""
