"""What any reader needs: tables, text files, zips and downloads."""
