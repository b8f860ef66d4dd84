"""What can be shown about an end point from the data: certificates, rank, separation, curvature."""
