"""One function for each page. It gathers from the API what its template shows."""
