"""The method of Meza Lovón (2016) as published; docs/theses.md maps it to these files."""
