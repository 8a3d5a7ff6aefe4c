"""The console's sections. Each module has a `router`, with its pages and its part of the API.

To add one: write the module and its template, and name it in the two tables here.
"""

SECTIONS = (
    "station",
    "practice",
    "photos",
    "corrections",
    "boxes",
    "overview",
    "plants",
    "growth",
    "scale",
    "pixels",
    "schedule",
    "release",
    "audit",
    "importing",
    "setup",
    "plan",
    "doctor",
    "safety",
    "access",
)

# Group, then path, title and icon (in static/icons.svg).
NAVIGATION = {
    "Today": (
        ("/", "Station", "camera"),
        ("/review", "Review", "eye"),
        ("/import", "Import a card", "card"),
    ),
    "Study": (
        ("/boxes", "Boxes", "box"),
        ("/overview", "Overview", "grid"),
        ("/schedule", "Schedule", "calendar"),
        ("/photos", "Photos", "photo"),
        ("/plants", "Plants", "leaf"),
        ("/history", "History", "undo"),
        ("/dataset", "Dataset", "parcel"),
    ),
    "Set up": (
        ("/setup", "Test shot", "zoom"),
        ("/settings", "Settings", "sliders"),
        ("/plan", "Plan and labels", "label"),
        ("/doctor", "Check the rig", "pulse"),
        ("/backup", "Backup", "shield"),
        ("/access", "Access", "key"),
    ),
}
