"""The methods of `Client`, by job."""
