"""From a video to its candidate tubes."""
