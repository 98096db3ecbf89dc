"""Indexes over named recordings: their caching, and each hit's record, time and labels."""
