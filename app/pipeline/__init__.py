"""What work is pending, and the stages that do it."""
