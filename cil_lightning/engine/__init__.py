"""Trains and scores each task in one Lightning fit. No folder below it knows Lightning."""
