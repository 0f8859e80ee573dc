"""The server, who may use it, and the jobs that its visitors share."""
