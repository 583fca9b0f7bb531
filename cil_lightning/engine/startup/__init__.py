"""What happens before a run trains: its checks, its description and its record."""
