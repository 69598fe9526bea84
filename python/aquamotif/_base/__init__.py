"""What any part of the library may need. Nothing here knows of meters."""
